package security_test

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	v4 "github.com/aws/aws-sdk-go-v2/aws/signer/v4"
	"github.com/segmentio/kafka-go/sasl"

	"kafka-adapter/internal/test/kafkatest/secured"
	"kafka-adapter/security"
)

// mskHost is only signed, and never dialled.
const mskHost = "b-1.orders.abc123.c2.kafka.eu-west-1.amazonaws.com"

// withoutAWS hides this machine's own settings, and returns the credentials file that takes their place.
func withoutAWS(t *testing.T) string {
	for _, variable := range os.Environ() {
		if name, _, _ := strings.Cut(variable, "="); strings.HasPrefix(name, "AWS_") {
			t.Setenv(name, "")
		}
	}
	path := secured.File(t, "credentials", "")
	t.Setenv("AWS_EC2_METADATA_DISABLED", "true")
	t.Setenv("AWS_CONFIG_FILE", secured.File(t, "config", ""))
	t.Setenv("AWS_SHARED_CREDENTIALS_FILE", path)
	return path
}

func iam(options string) security.Settings {
	return security.Settings{Protocol: security.SASLSSL, JAAS: jaas("software.amazon.msk.auth.iam.IAMLoginModule", options)}
}

func iamOpening(t *testing.T, credentials *security.Credentials) ([]byte, error) {
	mechanism := credentials.SASL()
	if err := mechanism.(interface{ Prepare(context.Context) error }).Prepare(t.Context()); err != nil {
		return nil, err
	}
	_, message, err := mechanism.Start(sasl.WithMetadata(t.Context(), &sasl.Metadata{Host: mskHost, Port: 9098}))
	return message, err
}

// wantSigned signs the same request with AWS's own signer, which the product does not use for it.
func wantSigned(t *testing.T, credentials *security.Credentials, keys aws.Credentials) {
	t.Helper()
	message, err := iamOpening(t, credentials)
	must(t, err)
	var got map[string]string
	must(t, json.Unmarshal(message, &got))
	at, err := time.Parse("20060102T150405Z", got["x-amz-date"])
	must(t, err)
	request, err := http.NewRequestWithContext(t.Context(), http.MethodGet, "kafka://"+mskHost+"/?Action=kafka-cluster:Connect&X-Amz-Expires=900", nil)
	must(t, err)
	signed, _, err := v4.NewSigner().PresignHTTP(t.Context(), keys, request, fmt.Sprintf("%x", sha256.Sum256(nil)), "kafka-cluster", "eu-west-1", at)
	must(t, err)
	want, err := url.Parse(signed)
	must(t, err)
	for name, values := range want.Query() {
		if got[strings.ToLower(name)] != values[0] {
			t.Errorf("%s is %q, want %q", name, got[strings.ToLower(name)], values[0])
		}
	}
	if got["host"] != mskHost || got["version"] != "2020_10_22" || credentials.SASL().Name() != "AWS_MSK_IAM" {
		t.Errorf("sent %s", message)
	}
}

func TestIAMFollowsAProfile(t *testing.T) {
	path := withoutAWS(t)
	wantRefused(t, iam(`awsProfileName="orders"`), "orders", "check awsProfileName")
	const profile = "[orders]\naws_access_key_id=%s\naws_secret_access_key=s\n"
	secured.Replace(t, path, fmt.Sprintf(profile, "FIRST"))
	credentials := load(t, iam(`awsProfileName="orders"`))
	wantSigned(t, credentials, aws.Credentials{AccessKeyID: "FIRST", SecretAccessKey: "s"})
	secured.Replace(t, path, fmt.Sprintf(profile, "SECOND"))
	wantSigned(t, credentials, aws.Credentials{AccessKeyID: "SECOND", SecretAccessKey: "s"})
}

func TestIAMPrefersAProfileToARole(t *testing.T) {
	secured.Replace(t, withoutAWS(t), "[orders]\naws_access_key_id=PROFILE\naws_secret_access_key=s\n")
	service := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		t.Error("the role was assumed")
		w.WriteHeader(http.StatusForbidden)
	}))
	defer service.Close()
	t.Setenv("AWS_ENDPOINT_URL", service.URL)
	credentials := load(t, iam(`awsProfileName="orders" awsRoleArn="arn:aws:iam::1:role/orders"`))
	wantSigned(t, credentials, aws.Credentials{AccessKeyID: "PROFILE", SecretAccessKey: "s"})
}

func TestIAMWaitsForCredentials(t *testing.T) {
	withoutAWS(t)
	_, err := iamOpening(t, load(t, iam("")))
	wantError(t, err, "no AWS credentials", "AWS_ACCESS_KEY_ID")
	if !isTemporary(err) {
		t.Errorf("%v would stop a watch", err)
	}
}

func TestIAMAssumesARoleAndRenewsIt(t *testing.T) {
	withoutAWS(t)
	var issued atomic.Int64
	service := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.FormValue("RoleArn") != "arn:aws:iam::1:role/orders" || !strings.Contains(r.Header.Get("Authorization"), "Credential=OURS/") {
			w.WriteHeader(http.StatusForbidden)
			return
		}
		key, life := "RENEWED", time.Hour
		if issued.Add(1) == 1 {
			key, life = "ENDING", time.Minute
		}
		fmt.Fprintf(w, `<AssumeRoleResponse><AssumeRoleResult><Credentials><AccessKeyId>%s</AccessKeyId><SecretAccessKey>s</SecretAccessKey>`+
			`<SessionToken>a+b/c=</SessionToken><Expiration>%s</Expiration></Credentials></AssumeRoleResult></AssumeRoleResponse>`,
			key, time.Now().Add(life).UTC().Format(time.RFC3339))
	}))
	defer service.Close()
	t.Setenv("AWS_ENDPOINT_URL", service.URL)
	t.Setenv("AWS_ACCESS_KEY_ID", "OURS")
	t.Setenv("AWS_SECRET_ACCESS_KEY", secured.Planted)

	credentials := load(t, iam(`awsRoleArn="arn:aws:iam::1:role/orders"`))
	for range 2 {
		wantSigned(t, credentials, aws.Credentials{AccessKeyID: "RENEWED", SecretAccessKey: "s", SessionToken: "a+b/c="})
	}
	if issued.Load() != 2 {
		t.Errorf("the role was assumed %d times, want twice", issued.Load())
	}
	_, err := iamOpening(t, load(t, iam(`awsRoleArn="arn:aws:iam::1:role/other"`)))
	wantError(t, err, "AWS refused")
	if isTemporary(err) {
		t.Errorf("%v would be tried again", err)
	}
}
