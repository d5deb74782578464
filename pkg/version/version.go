// Package version holds the version that the build stamps into each program.
package version

// Version is set with -ldflags "-X github.com/kuberoster/roster/pkg/version.Version=...".
var Version = "dev"
