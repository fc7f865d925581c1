// Package mskiam logs in to Amazon MSK with AWS_MSK_IAM: one message, signed
// with credentials from AWS's usual chain.
package mskiam

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"strconv"
	"sync"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/config"
	"github.com/aws/aws-sdk-go-v2/credentials"
	"github.com/aws/aws-sdk-go-v2/credentials/processcreds"
	"github.com/aws/aws-sdk-go-v2/credentials/stscreds"
	"github.com/aws/aws-sdk-go-v2/service/sts"
	"github.com/segmentio/kafka-go/sasl"
	signer "github.com/twmb/franz-go/pkg/sasl/aws"

	"kafka-adapter/internal/fault"
	"kafka-adapter/security/internal/lease"
)

// Name is the mechanism's name.
const Name = "AWS_MSK_IAM"

const (
	// renewalWindow is how long before their end credentials are replaced. A broker ends the session when they expire.
	renewalWindow = 5 * time.Minute
	// chainTimeout allows for the several services that the chain may ask in turn.
	chainTimeout = 20 * time.Second
)

// Options are those of AWS's IAMLoginModule. All may be empty.
type Options struct {
	Profile                                        string
	RoleARN, SessionName, ExternalID, STSRegion    string
	RoleAccessKey, RoleSecretKey, RoleSessionToken string // who assumes the role, in place of the chain
}

// Role returns the role that is assumed, or "". A profile wins over a role, as in AWS's library for Java.
func (o Options) Role() string {
	if o.Profile != "" {
		return ""
	}
	return o.RoleARN
}

// Mechanism is a sasl.Mechanism. It is safe for concurrent use.
type Mechanism struct {
	options Options

	mu       sync.Mutex
	provider aws.CredentialsProvider
}

// New reads AWS's files and variables. It opens no connection.
func New(options Options) (*Mechanism, error) {
	m := &Mechanism{options: options}
	return m, m.load()
}

func (m *Mechanism) load() error {
	o := m.options
	early := func(cache *aws.CredentialsCacheOptions) { cache.ExpiryWindow = renewalWindow }
	settings, err := config.LoadDefaultConfig(context.Background(), config.WithSharedConfigProfile(o.Profile),
		config.WithRegion(o.STSRegion), config.WithDefaultsMode(aws.DefaultsModeStandard), config.WithCredentialsCacheOptions(early))
	if err != nil {
		return fault.Refuse("AWS's configuration: "+err.Error(), "check awsProfileName, AWS_PROFILE and the files in ~/.aws")
	}
	if o.Role() != "" {
		if o.RoleAccessKey != "" {
			settings.Credentials = credentials.NewStaticCredentialsProvider(o.RoleAccessKey, o.RoleSecretKey, o.RoleSessionToken)
		}
		settings.Region = cmp.Or(settings.Region, "aws-global")
		role := stscreds.NewAssumeRoleProvider(sts.NewFromConfig(settings), o.RoleARN, func(assume *stscreds.AssumeRoleOptions) {
			assume.RoleSessionName, assume.Duration = cmp.Or(o.SessionName, "kafka-adapter"), time.Hour
			if o.ExternalID != "" {
				assume.ExternalID = &o.ExternalID
			}
		})
		settings.Credentials = aws.NewCredentialsCache(role, early)
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	m.provider = settings.Credentials
	return nil
}

// Name implements sasl.Mechanism.
func (*Mechanism) Name() string { return Name }

// Prepare gets credentials ahead of Start, so that a slow chain does not use up the broker's timeout.
func (m *Mechanism) Prepare(ctx context.Context) error {
	keys, err := m.retrieve(ctx)
	if err != nil || !keys.CanExpire {
		// The SDK reads its files once, and another program may have rewritten them.
		// While one is unreadable, what it held before serves.
		_ = m.load()
	}
	return err
}

func (m *Mechanism) retrieve(ctx context.Context) (aws.Credentials, error) {
	m.mu.Lock()
	provider := m.provider
	m.mu.Unlock()
	ctx, cancel := context.WithTimeout(ctx, chainTimeout)
	defer cancel()
	keys, err := provider.Retrieve(ctx)
	if err != nil {
		return keys, explain(err)
	}
	return keys, nil
}

// explain takes only a service's refusal for final: any other source may come back.
func explain(err error) error {
	const fix = "set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, name a profile with awsProfileName, or give this machine a role"
	if errors.As(err, new(*processcreds.ProviderError)) { // its text may hold the program's output
		return fault.Hint(lease.Outage(errors.New("the profile's credential_process gave no AWS credentials")), "run it by hand to see why")
	}
	var reply interface{ HTTPStatusCode() int }
	if errors.As(err, &reply) && reply.HTTPStatusCode() == http.StatusForbidden {
		return fault.Hint(fmt.Errorf("AWS refused to give credentials: %s", err.Error()), "check awsRoleArn and the role's trust policy")
	}
	return fault.Hint(lease.Outage(fmt.Errorf("no AWS credentials: %s", err.Error())), fix)
}

// Start implements sasl.Mechanism.
func (m *Mechanism) Start(ctx context.Context) (sasl.StateMachine, []byte, error) {
	broker := sasl.MetadataFromContext(ctx)
	if broker == nil {
		return nil, nil, errors.New("the broker's address is not in the context")
	}
	keys, err := m.retrieve(ctx)
	if err != nil {
		return nil, nil, err
	}
	auth := signer.Auth{AccessKey: keys.AccessKeyID, SecretKey: keys.SecretAccessKey, SessionToken: keys.SessionToken, UserAgent: "kafka-adapter"}
	_, message, err := auth.AsManagedStreamingIAMMechanism().Authenticate(ctx, net.JoinHostPort(broker.Host, strconv.Itoa(broker.Port)))
	if err != nil {
		return nil, nil, fault.Hint(err, "set AWS_REGION, or use the broker's own name")
	}
	return exchange{}, message, nil
}

type exchange struct{}

// Next takes any reply for success: a refusal comes as an error code.
func (exchange) Next(context.Context, []byte) (bool, []byte, error) { return true, nil, nil }
