package s3

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/credentials"
	"github.com/aws/aws-sdk-go-v2/credentials/ec2rolecreds"
	"github.com/aws/aws-sdk-go-v2/credentials/endpointcreds"
	"github.com/aws/aws-sdk-go-v2/credentials/stscreds"
	"github.com/aws/aws-sdk-go-v2/service/sts"
)

// access is what a process needs to use a bucket, beyond the public settings. The client works it out, perhaps from
// files and variables that only it has, and passes it to the job's other processes.
type access struct {
	Keys      keys // If these are empty, each process asks the SDK, which finds the role of its machine.
	Anonymous bool
	Role      bool // The keys only serve to assume a role.

	Encryption               encryption
	ProxyUser, ProxyPassword string
	Endpoint, Region         string
}

type keys struct {
	Access, Secret, Token string
	// Messages name these as the place of each.
	AccessFrom, SecretFrom, TokenFrom string
}

func (s *Store) alias() string { return "bobbin.s3.bucket." + s.bucket }

// findAccess returns what the job's client has passed on, or else does the client's work.
func (s *Store) findAccess(ctx context.Context, n names) (a access, err error) {
	passed := s.user.Credentials().Secrets
	if data, ok := passed[s.alias()]; ok {
		return a, json.Unmarshal(data, &a)
	}
	found, err := openSecrets(ctx, n, s.files, passed)
	if err != nil {
		return a, err
	}
	a.ProxyUser, _ = found.get("proxy.username")
	a.ProxyPassword, _ = found.get("proxy.password")
	if a.Encryption, err = readEncryption(found); err == nil {
		err = a.chooseKeys(found, n.key("aws.credentials.provider"), "TemporaryAWSCredentialsProvider", "DefaultCredentialsProvider")
	}
	if found.err != nil {
		return a, found.err
	}
	return a, err
}

// sdkProviders are the Java classes whose work the SDK's own chain does.
var sdkProviders = []string{
	"DefaultCredentialsProvider", "DefaultAWSCredentialsProviderChain", "IAMInstanceCredentialsProvider",
	"InstanceProfileCredentialsProvider", "EC2ContainerCredentialsProviderWrapper", "ContainerCredentialsProvider",
	"ProfileCredentialsProvider", "ProfileAWSCredentialsProvider",
	"WebIdentityTokenCredentialsProvider", "WebIdentityTokenFileCredentialsProvider",
}

// chooseKeys follows the first of a setting's Java classes that would give keys.
func (a *access) chooseKeys(s *secrets, setting string, defaults ...string) error {
	r := s.conf.Reader()
	classes := r.List(setting)
	if len(classes) == 0 {
		classes = defaults
	}
	for _, class := range classes {
		switch class = class[strings.LastIndexByte(class, '.')+1:]; {
		case class == "SimpleAWSCredentialsProvider" || class == "TemporaryAWSCredentialsProvider":
			if err := a.Keys.read(s); err != nil || a.Keys.Access != "" {
				return err
			}
		case class == "EnvironmentVariableCredentialsProvider":
			if os.Getenv("AWS_ACCESS_KEY_ID") != "" {
				return nil
			}
		case class == "AnonymousAWSCredentialsProvider" || class == "AnonymousCredentialsProvider":
			a.Anonymous = true
			return nil
		case class == "AssumedRoleCredentialProvider" && !a.Role:
			a.Role = true
			return a.chooseKeys(s, s.key("assumed.role.credentials.provider"), defaults...)
		case slices.Contains(sdkProviders, class):
			return nil
		default:
			r.Reject(setting, "names the Java class "+class+", which bobbin cannot run")
			return r.Err()
		}
	}
	return fmt.Errorf("none of the providers in %s has keys; set %saccess.key and %[2]ssecret.key", setting, prefix)
}

func (k *keys) read(s *secrets) error {
	var found keys
	found.Access, found.AccessFrom = s.get("access.key")
	found.Secret, found.SecretFrom = s.get("secret.key")
	found.Token, found.TokenFrom = s.get("session.token")
	switch {
	case found.Access == "" && found.Secret == "":
	case found.Secret == "":
		return fmt.Errorf("%s is set, and needs %s as well", found.AccessFrom, found.SecretFrom)
	case found.Access == "":
		return fmt.Errorf("%s is set, and needs %s as well", found.SecretFrom, found.AccessFrom)
	default:
		*k = found
	}
	return nil
}

// askSDK takes the keys that the SDK finds, unless they belong to this machine. A node has its own, and renews them.
func (a *access) askSDK(ctx context.Context, chain aws.CredentialsProvider) error {
	found, err := chain.Retrieve(ctx)
	if err != nil {
		return fmt.Errorf("no keys were found; set %saccess.key and %[1]ssecret.key, or AWS_ACCESS_KEY_ID and "+
			"AWS_SECRET_ACCESS_KEY, or give the machine a role (%s)", prefix, oneLine(err.Error()))
	}
	switch found.Source {
	case ec2rolecreds.ProviderName, endpointcreds.ProviderName, stscreds.WebIdentityProviderName:
		const role = "the role of this machine"
		a.Keys = keys{AccessFrom: role, SecretFrom: role, TokenFrom: role}
		return nil
	case "EnvConfigCredentials":
		a.Keys = keys{AccessFrom: "AWS_ACCESS_KEY_ID", SecretFrom: "AWS_SECRET_ACCESS_KEY", TokenFrom: "AWS_SESSION_TOKEN"}
	default:
		profile := "the AWS profile (" + found.Source + ")"
		a.Keys = keys{AccessFrom: profile, SecretFrom: profile, TokenFrom: profile}
	}
	a.Keys.Access, a.Keys.Secret, a.Keys.Token = found.AccessKeyID, found.SecretAccessKey, found.SessionToken
	return nil
}

// provider returns what signs the requests, once it has seen that work.
func (c *client) provider(ctx context.Context, sdk aws.Config) (aws.CredentialsProvider, error) {
	switch k := c.access.Keys; {
	case c.access.Anonymous:
		return aws.AnonymousCredentials{}, nil
	case k.Access != "":
		sdk.Credentials = credentials.NewStaticCredentialsProvider(k.Access, k.Secret, k.Token)
	default:
		if err := c.access.askSDK(ctx, sdk.Credentials); err != nil {
			return nil, err
		}
	}
	if !c.access.Role {
		return sdk.Credentials, nil
	}
	return c.assumeRole(ctx, sdk)
}

// assumeRole is done by each process for itself, so that a job can outlast the role's session.
func (c *client) assumeRole(ctx context.Context, sdk aws.Config) (aws.CredentialsProvider, error) {
	r := c.conf.Reader()
	text := func(option string) string { return r.String(c.key("assumed.role."+option), "") }
	arn := text("arn")
	if arn == "" {
		return nil, fmt.Errorf("%s asks for a role, but %s is not set", c.key("aws.credentials.provider"), c.key("assumed.role.arn"))
	}
	service := sts.NewFromConfig(sdk, func(o *sts.Options) {
		if endpoint := text("sts.endpoint"); endpoint != "" {
			o.BaseEndpoint = new(withScheme(endpoint, true))
		}
		if region := text("sts.endpoint.region"); region != "" {
			o.Region = region
		}
	})
	role := stscreds.NewAssumeRoleProvider(service, arn, func(o *stscreds.AssumeRoleOptions) {
		o.RoleSessionName = r.String(c.key("assumed.role.session.name"), "bobbin")
		o.Duration = r.Duration(c.key("assumed.role.session.duration"), 30*time.Minute, time.Second)
		o.Policy, o.ExternalID = optional(text("policy")), optional(text("external.id"))
	})
	cached := aws.NewCredentialsCache(role, func(o *aws.CredentialsCacheOptions) { o.ExpiryWindow = 2 * time.Minute })
	if r.Err() != nil {
		return nil, r.Err()
	}
	if _, err := cached.Retrieve(ctx); err != nil {
		return nil, fmt.Errorf("the role in %s cannot be assumed with the keys of %s: %s",
			c.key("assumed.role.arn"), c.access.Keys.AccessFrom, oneLine(err.Error()))
	}
	return cached, nil
}

// Secret implements store.SecretHolder.
func (s *Store) Secret(ctx context.Context) (alias string, secret []byte, err error) {
	c, err := s.connect(ctx)
	if err != nil {
		return "", nil, err
	}
	a := c.access
	a.Region = c.api.Load().Options().Region
	secret, err = json.Marshal(a)
	return s.alias(), secret, err
}

func optional(s string) *string {
	if s == "" {
		return nil
	}
	return &s
}
