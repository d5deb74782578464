//go:build tools

package manual

import (
	"testing"
)

const install = "docs/install.md"

// deployed installs a hub with Helm, and a member in each of the other ways. It uses them, and then
// uninstalls the hub. There are no nodes, so the programs run beside the clusters and no image is pulled.
func deployed(t *testing.T, m manual) {
	member := m.newTerminal(t, emptyCluster(t))
	member.replace("https://k8s.example.com:6443", member.cluster.Config.Host)
	member.run(install, "make build")
	member.start(install, "make run").await(controllerRuns)
	member.run(install, "export IMG=")

	hub := m.newTerminal(t, emptyCluster(t))
	hub.replace("https://k8s.example.com:6443", hub.cluster.Config.Host)
	hub.do("ln -s " + member.path("bin") + " bin; PATH=~/bin:$PATH; IMG=" + member.do(`echo "$IMG"`))
	hub.run(install, "helm upgrade --install")
	hub.cluster.RunController(t, "--leader-elect")

	otherWays(member)
	for _, sh := range []*terminal{hub, member} {
		sh.cluster.Namespace(t, "web", nil)
	}
	service := signingIn(hub)
	manyClusters(hub, member, service)
	requests(hub)

	hub.run("docs/operations.md", "lease/roster-controller")
	contains(t, hub.start("docs/operations.md", "make uninstall").answer("yes").wait(), "User roster-users/lena")
}

func otherWays(sh *terminal) {
	// The release is built for one platform, and with the flags for which Go's cache is warm.
	sh.do("PLATFORMS=linux/amd64 RELEASE_FLAGS=")
	sh.run(install, "make deploy")
	sh.run(install, "make release")
	sh.do("cd dist/v0.1.0")
	sh.run(install, "sha256sum")
	sh.do("cd; kubectl create clusterrolebinding impersonator --clusterrole=edit --user=admin") // For can-i --list.
	sh.follow(install)

	sh.run("docs/kcl.md", "kcl() {")
	sh.follow("docs/kcl.md")
	sh.cluster.WaitReady(sh, directory, "alice")
}

func manyClusters(hub, member *terminal, service *loginService) {
	const page = "docs/clusters.md"
	hub.addContext("prod-admin", member.cluster)
	hub.run(page, "cluster add prod")
	member.cluster.WaitReady(hub, directory, "lena")
	signIn := service.laptop().start(page, "roster login").answer("lena", password, service.unusedCode())
	contains(hub.T, signIn.wait(), "No resources found in web")
	contains(hub.T, member.run(page, "copyOf"), "User/lena")
	hub.do("kubectl roster cluster remove prod")
}

func requests(admin *terminal) {
	const page = "docs/requests.md"
	admin.do(`kubectl create namespace prod
for group in developers sre staff web-leads; do kubectl roster group create $group; done
kubectl roster create alice --group developers
kubectl roster create bob --group sre,web-leads
kubectl roster group add staff lena`)
	admin.cluster.Apply(admin, `{apiVersion: admin.kuberoster.io/v1, kind: Group, metadata: {name: web-team, namespace: roster-users},
  spec: {requests: {from: [staff], approvers: [web-leads], maxDurationSeconds: 15552000}}}`)
	admin.run(page, "kind: Group")
	admin.do("kubectl wait -n roster-users --for=condition=Ready rgroup --all")

	alice, bob := admin.as("alice"), admin.as("bob")
	asking := alice.start(page, "--wait")
	id := asking.await(`approve (alice-\d+)`)
	alice.replace("alice-482", id)
	bob.replace("alice-482", id)
	bob.run(page, "roster approve")
	asking.wait()
	alice.do("kubectl get secrets -n prod")
	contains(admin.T, bob.run(page, "--user lena"), "approved by bob")

	admin.write("webhook-url.txt", "https://localhost/chat")
	admin.follow(page)
}
