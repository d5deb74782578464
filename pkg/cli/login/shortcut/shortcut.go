// Package shortcut gives kubectl a cached token before the plugin's libraries have started.
//
// kubectl runs "token" for every command, and nearly all of that time goes in initialising Kubernetes'
// packages. Go initialises a package as soon as its imports are ready, so one that imports next to nothing
// comes first. Whatever is not a plain hit in the cache is left to the command.
package shortcut

import (
	"os"
	"strings"
	"time"

	"github.com/kuberoster/roster/pkg/cli/login/cache"
)

func init() {
	if _, byKubectl := os.LookupEnv("KUBERNETES_EXEC_INFO"); byKubectl {
		if entry, hit := cached(os.Args[1:]); hit && entry.Print(os.Stdout) == nil {
			os.Exit(0)
		}
	}
}

// cached takes only the arguments that "login" writes into a kubeconfig.
func cached(args []string) (entry cache.Entry, hit bool) {
	if len(args) == 0 || args[0] != "token" {
		return entry, false
	}
	flags := map[string]string{}
	for _, arg := range args[1:] {
		switch name, value, _ := strings.Cut(arg, "="); name {
		case "--url", "--username", "--member", "--certificate-authority", "--id-token-file", "--browser", "--paste":
			flags[name] = value
		default:
			return entry, false
		}
	}
	dir, err := cache.Dir()
	if err != nil {
		return entry, false
	}
	login, err := cache.Open(dir, flags["--url"], flags["--username"])
	if err != nil {
		return entry, false
	}
	// An entry that cannot be read is not fresh.
	file := login.Member(flags["--member"])
	session, _ := login.Read()
	entry, _ = file.Read()
	return entry, entry.Ticket == session.Ticket && entry.Fresh(time.Now()) && !file.AskedAgain(os.Getppid())
}
