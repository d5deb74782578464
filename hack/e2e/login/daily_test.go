package login

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/types"

	"github.com/kuberoster/roster/pkg/login/protocol"
)

func TestAPersonSeesTheirOwnAccess(t *testing.T) {
	r, curious, laptop := startReplica(t), newPerson(t, "curious"), newLaptop(t)
	curious.enrol(r)
	laptop.logIn(r, curious, password)
	for _, args := range [][]string{{"roster", "access"}, {"roster", "access", "curious"}} {
		if out := laptop.run("", true, "ClusterRole/view", args...); !strings.Contains(out, "grant view") {
			t.Errorf("no cause in:\n%s", out)
		}
	}
	laptop.run("", false, "forbidden", "roster", "access", "someone-else")
	laptop.run("", false, "No: curious may not list secrets in namespace curious", "roster", "why", "curious", "list", "secrets", "-n", "curious")
}

func TestUninvite(t *testing.T) {
	r, misdirected := startReplica(t), newPerson(t, "misdirected")
	link := misdirected.invite()
	cluster.Run(t, "roster", "uninvite", "misdirected")
	_, err := r.Accept(t.Context(), misdirected.acceptance(link))
	refused(t, err, protocol.NotFound)

	misdirected.enrol(r)
	if out, err := cluster.Kubectl(t.Context(), "", "roster", "uninvite", "misdirected"); err == nil || !strings.Contains(out, "--reset") {
		t.Errorf("an accepted invite was withdrawn: %s", out)
	}
}

func TestSigningInAfterARestore(t *testing.T) {
	r, survivor, invited := startReplica(t), newPerson(t, "survivor"), newPerson(t, "still-invited")
	before, link := survivor.enrol(r), invited.invite()
	out, err := cluster.Command(t.Context(), "sh", "-c", "kubectl roster backup").Output()
	must(t, err)
	// Other tests share the cluster, so their Users are left out.
	var file map[string]any
	must(t, json.Unmarshal(out, &file))
	file["groups"], file["passwords"] = nil, nil
	file["users"] = slices.DeleteFunc(file["users"].([]any), func(user any) bool {
		name := user.(map[string]any)["metadata"].(map[string]any)["name"]
		return name != survivor.name && name != invited.name
	})
	out, err = json.Marshal(file)
	must(t, err)

	cluster.Run(t, "delete", "ruser", "-n", directory, survivor.name, invited.name)
	_, err = cluster.Kubectl(t.Context(), string(out), "roster", "restore", "-")
	must(t, err)
	cluster.WaitReady(t, directory, survivor.name)
	cluster.WaitReady(t, directory, invited.name)
	survivor.uid = types.UID(cluster.Run(t, "get", "ruser", "-n", directory, survivor.name, "-o", "jsonpath={.metadata.uid}"))

	_, err = r.Token(t.Context(), before.Ticket)
	refused(t, err, protocol.Ended)
	_, err = r.Accept(t.Context(), invited.acceptance(link))
	refused(t, err, protocol.NotFound)
	laptop := newLaptop(t)
	laptop.logIn(r, survivor, password)
	laptop.run("", true, "No resources found in survivor", "get", "pods")
}
