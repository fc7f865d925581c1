package wait

import "time"

// AfterRefusal is the wait before a refused login is tried again. Frequent tries may lock the account.
const AfterRefusal = time.Minute
