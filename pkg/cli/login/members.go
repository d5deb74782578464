package login

import (
	"maps"
	"slices"

	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"

	"github.com/kuberoster/roster/pkg/cli/login/client"
	"github.com/kuberoster/roster/pkg/login/protocol"
)

// mergeMembers gives each member cluster a context, and returns one name for each. A new context is named
// after its member if that name is free, so it never replaces one that the person has.
func mergeMembers(config *clientcmdapi.Config, profile client.Profile, members []protocol.Member) (names []string, err error) {
	for _, m := range members {
		profile.Member = m.Name
		if err := mergeUser(config, profile); err != nil {
			return nil, err
		}
		contexts := contextsOf(config, profile)
		if len(contexts) == 0 {
			name := m.Name
			if config.Contexts[name] != nil {
				name = entryName(profile)
			}
			contexts, config.Contexts[name] = []string{name}, &clientcmdapi.Context{AuthInfo: entryName(profile)}
		}
		for _, name := range contexts {
			config.Contexts[name].Cluster = mergeCluster(config, profile, m.Cluster)
			suggestNamespace(config.Contexts[name], m.DefaultNamespace)
		}
		names = append(names, contexts[0])
	}
	return names, nil
}

// newContexts returns the names of the contexts that only after has.
func newContexts(before, after *clientcmdapi.Config) []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(after.Contexts)), func(name string) bool { return before.Contexts[name] != nil })
}
