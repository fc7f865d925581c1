package security

import (
	"kafka-adapter/security/internal/jaas"
	"kafka-adapter/security/internal/mskiam"
)

func awsLogin(module jaas.Module) (*login, error) {
	options := mskiam.Options{
		Profile: module.Option("awsProfileName"),
		RoleARN: module.Option("awsRoleArn"), SessionName: module.Option("awsRoleSessionName"),
		ExternalID: module.Option("awsRoleExternalId"), STSRegion: module.Option("awsStsRegion"),
		RoleAccessKey: module.Option("awsRoleAccessKeyId"), RoleSecretKey: module.Option("awsRoleSecretAccessKey"),
		RoleSessionToken: module.Option("awsRoleSessionToken"),
	}
	mechanism, err := mskiam.New(options)
	if err != nil {
		return nil, err
	}
	return &login{mechanism, options.Role()}, nil
}
