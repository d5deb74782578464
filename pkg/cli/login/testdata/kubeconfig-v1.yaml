# A login of each kind, with its context renamed.
apiVersion: v1
kind: Config
contexts:
- {name: password, context: {user: "roster:bob@login.example.com"}}
- {name: browser, context: {user: "roster:alice@login.example.com"}}
- {name: prod, context: {user: "roster:alice@login.example.com/prod"}}
- {name: ssh, context: {user: "roster:lena@login.example.com"}}
- {name: job, context: {user: "roster:deploy@login.example.com"}}
users:
- name: "roster:bob@login.example.com"
  user:
    exec:
      apiVersion: client.authentication.k8s.io/v1
      command: /usr/local/bin/kubectl-roster
      args: [token, "--url=https://login.example.com", --username=bob, --certificate-authority=/etc/roster-ca.crt]
      interactiveMode: IfAvailable
- name: "roster:alice@login.example.com"
  user:
    exec:
      apiVersion: client.authentication.k8s.io/v1
      command: /usr/local/bin/kubectl-roster
      args: [token, "--url=https://login.example.com", --username=alice, --browser]
      interactiveMode: IfAvailable
- name: "roster:alice@login.example.com/prod"
  user:
    exec:
      apiVersion: client.authentication.k8s.io/v1
      command: /usr/local/bin/kubectl-roster
      args: [token, "--url=https://login.example.com", --username=alice, --browser, --member=prod]
      interactiveMode: IfAvailable
- name: "roster:lena@login.example.com"
  user:
    exec:
      apiVersion: client.authentication.k8s.io/v1
      command: /usr/local/bin/kubectl-roster
      args: [token, "--url=https://login.example.com", --username=lena, --paste]
      interactiveMode: IfAvailable
- name: "roster:deploy@login.example.com"
  user:
    exec:
      apiVersion: client.authentication.k8s.io/v1
      command: /usr/local/bin/kubectl-roster
      args: [token, "--url=https://login.example.com", --username=deploy, --id-token-file=/run/token.jwt]
      interactiveMode: IfAvailable
