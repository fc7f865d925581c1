package launcher

// FolderStatus is the progress of a watch on a folder.
type FolderStatus struct {
	Pattern string `json:"pattern"`
	// Standby is true while another process takes the files. Nothing counts as waiting then.
	Standby bool `json:"standby"`
	// Done and Failed count the files that have left the folder. They only grow, through reloads too.
	Done   uint64 `json:"done"`
	Failed uint64 `json:"failed"`
	// Empty counts those of Done that had no record, such as a file that is only a header.
	Empty uint64 `json:"empty"`
	// Waiting counts the files that are settling, queued or being mapped.
	Waiting int `json:"waiting"`
	// WaitingSeconds is how long the oldest of them has been there.
	WaitingSeconds float64 `json:"waiting_seconds"`
	// PassedOver counts the files that are not taken though someone may expect it, such as A.CSV under *.csv.
	PassedOver int `json:"passed_over"`
	// PassedOverReasons names up to ten of them, each with its reason, with semicolons between.
	PassedOverReasons string `json:"passed_over_reasons"`
}
