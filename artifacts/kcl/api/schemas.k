# Code generated from the CRDs by make generate. DO NOT EDIT.

import regex

schema User:
    apiVersion: "admin.kuberoster.io/v1" = "admin.kuberoster.io/v1"
    kind: "User" = "User"
    metadata: Metadata
    spec?: UserSpec

schema Group:
    apiVersion: "admin.kuberoster.io/v1" = "admin.kuberoster.io/v1"
    kind: "Group" = "Group"
    metadata: Metadata
    spec?: GroupSpec

schema CopyOf:
    # accountUID is the UID of the original User's ServiceAccount. When that is replaced, so is the copy.
    accountUID?: str
    # hub is the UID of the hub's roster-system namespace.
    hub: str
    # uid is the original's UID. It is absent once the hub has emptied the copy.
    uid?: str

    check:
        _size(accountUID) <= 64 if _has(accountUID), "accountUID: has over 64 characters"
        _size(hub) >= 1, "hub: needs 1 or more characters"
        _size(hub) <= 64, "hub: has over 64 characters"
        _size(uid) <= 64 if _has(uid), "uid: has over 64 characters"

schema ExternalSubject:
    # kind is User or Group, as in an RBAC subject.
    kind: "User" | "Group"
    # name is the name as the API server sees it. It may not start with "system:".
    name: str

    check:
        _size(name) >= 1, "name: needs 1 or more characters"
        _size(name) <= 512, "name: has over 512 characters"
        not name.startswith("system:"), "name: names that start with system: belong to Kubernetes"

schema Grant:
    # clusterRole is the name of a ClusterRole, such as view, edit or admin.
    clusterRole?: str
    # clusterWide true binds the clusterRole with a ClusterRoleBinding. That reaches the directory too,
    # so a role that reads Secrets or mints tokens (edit, admin) makes an administrator: prefer
    # namespaces: ["*"].
    clusterWide?: bool
    # expiresAt is when the grant ends, such as 2030-01-01T00:00:00Z.
    expiresAt?: str
    # name tells this grant from the others in the list, so that several tools can share the list.
    name: str
    # namespaceSelector picks namespaces by label. It passes over the same namespaces as a glob.
    # Whoever may label a namespace decides whether it matches.
    namespaceSelector?: NamespaceSelector
    # namespaces are names, or globs in which * stands for any text. A glob passes over protected
    # namespaces, such as kube-system, and those where the role would make an administrator. To give one
    # of those, name it exactly.
    namespaces?: [str]
    # reason says why, for the audit log and access reviews.
    reason?: str
    # role is the name of a Role. It is bound in each of the grant's namespaces that has it.
    role?: str

    check:
        _size(clusterRole) <= 253 if _has(clusterRole), "clusterRole: has over 253 characters"
        regex.match(clusterRole, r"^[^/%\x00-\x1f\x7f]+$") if _has(clusterRole), "clusterRole: must match ^[^/%\\x00-\\x1f\\x7f]+$"
        _size(expiresAt) <= 35 if _has(expiresAt), "expiresAt: has over 35 characters"
        regex.match(expiresAt, r"^(19[7-9][0-9]|[2-9][0-9]{3})-[0-9]{2}-[0-9]{2}T[0-9]{2}:[0-9]{2}:[0-9]{2}(\.[0-9]{1,9})?(Z|[+-]([01][0-9]|2[0-3]):[0-5][0-9])$") and _onCalendar(expiresAt) if _has(expiresAt), "expiresAt: must be a time such as 2030-01-01T00:00:00Z"
        _size(name) <= 63, "name: has over 63 characters"
        regex.match(name, r"^[A-Za-z0-9]([-A-Za-z0-9_.:]*[A-Za-z0-9])?$"), "name: must match ^[A-Za-z0-9]([-A-Za-z0-9_.:]*[A-Za-z0-9])?$"
        len(namespaces) >= 1 if _has(namespaces), "namespaces: needs 1 or more entries"
        len(namespaces) <= 64 if _has(namespaces), "namespaces: has over 64 entries"
        all v in namespaces {_size(v) <= 63} if _has(namespaces), "namespaces: an entry has over 63 characters"
        all v in namespaces {regex.match(v, r"^[a-z0-9*]([-a-z0-9*]*[a-z0-9*])?$")} if _has(namespaces), "namespaces: an entry must match ^[a-z0-9*]([-a-z0-9*]*[a-z0-9*])?$"
        _size(reason) <= 256 if _has(reason), "reason: has over 256 characters"
        _size(role) <= 253 if _has(role), "role: has over 253 characters"
        regex.match(role, r"^[^/%\x00-\x1f\x7f]+$") if _has(role), "role: must match ^[^/%\\x00-\\x1f\\x7f]+$"
        _has(role) != _has(clusterRole), "name exactly one of role and clusterRole"
        (not (_has(namespaces) or _has(namespaceSelector) or _has(role)) if clusterWide else _has(namespaces) != _has(namespaceSelector)), "name exactly one of namespaces, namespaceSelector and clusterWide: true; clusterWide needs a clusterRole"

schema GroupSpec:
    # copyOf is set by a hub on the copies that it keeps here. Only Users copied by the same hub
    # can be members of a copy.
    copyOf?: CopyOf
    # externalSubjects are identities from elsewhere, such as an OIDC group, that get the same grants.
    externalSubjects?: [ExternalSubject]
    # grants are the roles that every member holds, and where they apply.
    grants?: [Grant]
    # remoteGrants are roles in member clusters. They are refused outside the directory namespace.
    remoteGrants?: [RemoteGrant]
    # requests lets people ask to be members for a time. It is refused outside the directory namespace.
    requests?: RequestRules

    check:
        len(externalSubjects) <= 256 if _has(externalSubjects), "externalSubjects: has over 256 entries"
        isunique([e.kind + "/" + e.name for e in externalSubjects]) if _has(externalSubjects), "externalSubjects: two entries have the same kind and name"
        len(grants) <= 64 if _has(grants), "grants: has over 64 entries"
        isunique([e.name for e in grants]) if _has(grants), "grants: two entries have the same name"
        len(remoteGrants) <= 64 if _has(remoteGrants), "remoteGrants: has over 64 entries"
        isunique([e.name for e in remoteGrants]) if _has(remoteGrants), "remoteGrants: two entries have the same name"

schema Identity:
    # claims must each equal the token's claim of that name. A job's identity has only these.
    claims?: {str:str}
    # email counts only if the provider says that it verified the address. The first account to sign in
    # with it is the only one that can from then on.
    email?: str
    # name tells this identity from the others in the list.
    name: str
    # provider is the name of an entry in the login service's --providers file.
    provider: str
    # subject is the provider's own ID for the account: the "sub" claim, or GitHub's numeric user ID.
    subject?: str

    check:
        len(claims) >= 1 if _has(claims), "claims: needs 1 or more entries"
        len(claims) <= 16 if _has(claims), "claims: has over 16 entries"
        all _, v in claims {_size(v) >= 1} if _has(claims), "claims: an entry needs 1 or more characters"
        all _, v in claims {_size(v) <= 512} if _has(claims), "claims: an entry has over 512 characters"
        _size(email) <= 254 if _has(email), "email: has over 254 characters"
        regex.match(email, r"^[^@\s]+@[^@\s]+$") if _has(email), "email: must match ^[^@\\s]+@[^@\\s]+$"
        _size(name) <= 63, "name: has over 63 characters"
        regex.match(name, r"^[A-Za-z0-9]([-A-Za-z0-9_.:]*[A-Za-z0-9])?$"), "name: must match ^[A-Za-z0-9]([-A-Za-z0-9_.:]*[A-Za-z0-9])?$"
        _size(provider) <= 63, "provider: has over 63 characters"
        regex.match(provider, r"^[a-z0-9]([-a-z0-9]*[a-z0-9])?$"), "provider: must match ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$"
        _size(subject) >= 1 if _has(subject), "subject: needs 1 or more characters"
        _size(subject) <= 255 if _has(subject), "subject: has over 255 characters"
        _has(email) or _has(subject) or _has(claims), "give at least one of email, subject and claims"

schema KubeconfigSecret:
    # expirationSeconds is how long each token should last, from 10 minutes to a year. The default is
    # a day. The API server may shorten it.
    expirationSeconds?: int
    # name is the Secret's name. The kubeconfig is under the key "config".
    name: str

    check:
        expirationSeconds >= 600 if _has(expirationSeconds), "expirationSeconds: is under 600"
        expirationSeconds <= 31536000 if _has(expirationSeconds), "expirationSeconds: is over 31536000"
        expirationSeconds >= 0 if _has(expirationSeconds), "expirationSeconds: must be a whole number"
        _size(name) <= 253, "name: has over 253 characters"
        regex.match(name, r"^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$"), "name: must match ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$"

schema LabelRequirement:
    # key is the label's key.
    key: str
    # operator is In, NotIn, Exists or DoesNotExist.
    operator: "In" | "NotIn" | "Exists" | "DoesNotExist"
    # values are the values for In and NotIn.
    values?: [str]

    check:
        _size(key) <= 317, "key: has over 317 characters"
        regex.match(key, r"^([a-z0-9][-a-z0-9.]*/)?[A-Za-z0-9]([-A-Za-z0-9_.]*[A-Za-z0-9])?$"), "key: must match ^([a-z0-9][-a-z0-9.]*/)?[A-Za-z0-9]([-A-Za-z0-9_.]*[A-Za-z0-9])?$"
        len(values) <= 64 if _has(values), "values: has over 64 entries"
        all v in values {_size(v) <= 63} if _has(values), "values: an entry has over 63 characters"
        all v in values {regex.match(v, r"^([A-Za-z0-9]([-A-Za-z0-9_.]*[A-Za-z0-9])?)?$")} if _has(values), "values: an entry must match ^([A-Za-z0-9]([-A-Za-z0-9_.]*[A-Za-z0-9])?)?$"
        (operator in ["In", "NotIn"]) == bool(values), "In and NotIn need values; Exists and DoesNotExist take none"

schema Membership:
    # expiresAt is when the membership ends, such as 2030-01-01T00:00:00Z.
    expiresAt?: str
    # name is the name of a Group in the User's namespace.
    name: str

    check:
        _size(expiresAt) <= 35 if _has(expiresAt), "expiresAt: has over 35 characters"
        regex.match(expiresAt, r"^(19[7-9][0-9]|[2-9][0-9]{3})-[0-9]{2}-[0-9]{2}T[0-9]{2}:[0-9]{2}:[0-9]{2}(\.[0-9]{1,9})?(Z|[+-]([01][0-9]|2[0-3]):[0-5][0-9])$") and _onCalendar(expiresAt) if _has(expiresAt), "expiresAt: must be a time such as 2030-01-01T00:00:00Z"
        _size(name) <= 253, "name: has over 253 characters"
        regex.match(name, r"^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$"), "name: must match ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$"

schema NamespaceSelector:
    # matchExpressions are further conditions on the namespace's labels.
    matchExpressions?: [LabelRequirement]
    # matchLabels are labels that the namespace must have.
    matchLabels?: {str:str}

    check:
        len(matchExpressions) <= 16 if _has(matchExpressions), "matchExpressions: has over 16 entries"
        len(matchLabels) <= 16 if _has(matchLabels), "matchLabels: has over 16 entries"
        all _, v in matchLabels {_size(v) <= 63} if _has(matchLabels), "matchLabels: an entry has over 63 characters"
        all _, v in matchLabels {regex.match(v, r"^([A-Za-z0-9]([-A-Za-z0-9_.]*[A-Za-z0-9])?)?$")} if _has(matchLabels), "matchLabels: an entry must match ^([A-Za-z0-9]([-A-Za-z0-9_.]*[A-Za-z0-9])?)?$"
        all k in matchLabels {_size(k) <= 317 and regex.match(k, r"^([a-z0-9][-a-z0-9.]*/)?[A-Za-z0-9]([-A-Za-z0-9_.]*[A-Za-z0-9])?$")} if _has(matchLabels), "matchLabels: keys must be label keys"
        matchLabels or matchExpressions and any e in matchExpressions {e.operator in ["In", "Exists"]}, "needs a matchLabels entry or an In or Exists expression; for every namespace write namespaces: ['*']"

schema Password:
    # secretKeyRef selects a key of a Secret in the User's namespace.
    secretKeyRef: SecretKeyRef

schema RemoteGrant:
    # clusterRole is the name of a ClusterRole, such as view, edit or admin.
    clusterRole?: str
    # clusterWide true binds the clusterRole with a ClusterRoleBinding. That reaches the directory too,
    # so a role that reads Secrets or mints tokens (edit, admin) makes an administrator: prefer
    # namespaces: ["*"].
    clusterWide?: bool
    # clusters are the names of MemberClusters, or globs in which * stands for any text. A glob also
    # covers the members that join later.
    clusters: [str]
    # expiresAt is when the grant ends, such as 2030-01-01T00:00:00Z.
    expiresAt?: str
    # name tells this grant from the others in the list, so that several tools can share the list.
    name: str
    # namespaceSelector picks namespaces by label. It passes over the same namespaces as a glob.
    # Whoever may label a namespace decides whether it matches.
    namespaceSelector?: NamespaceSelector
    # namespaces are names, or globs in which * stands for any text. A glob passes over protected
    # namespaces, such as kube-system, and those where the role would make an administrator. To give one
    # of those, name it exactly.
    namespaces?: [str]
    # reason says why, for the audit log and access reviews.
    reason?: str
    # role is the name of a Role. It is bound in each of the grant's namespaces that has it.
    role?: str

    check:
        _size(clusterRole) <= 253 if _has(clusterRole), "clusterRole: has over 253 characters"
        regex.match(clusterRole, r"^[^/%\x00-\x1f\x7f]+$") if _has(clusterRole), "clusterRole: must match ^[^/%\\x00-\\x1f\\x7f]+$"
        len(clusters) >= 1, "clusters: needs 1 or more entries"
        len(clusters) <= 64, "clusters: has over 64 entries"
        all v in clusters {_size(v) <= 63}, "clusters: an entry has over 63 characters"
        all v in clusters {regex.match(v, r"^[a-z0-9*]([-a-z0-9*]*[a-z0-9*])?$")}, "clusters: an entry must match ^[a-z0-9*]([-a-z0-9*]*[a-z0-9*])?$"
        _size(expiresAt) <= 35 if _has(expiresAt), "expiresAt: has over 35 characters"
        regex.match(expiresAt, r"^(19[7-9][0-9]|[2-9][0-9]{3})-[0-9]{2}-[0-9]{2}T[0-9]{2}:[0-9]{2}:[0-9]{2}(\.[0-9]{1,9})?(Z|[+-]([01][0-9]|2[0-3]):[0-5][0-9])$") and _onCalendar(expiresAt) if _has(expiresAt), "expiresAt: must be a time such as 2030-01-01T00:00:00Z"
        _size(name) <= 63, "name: has over 63 characters"
        regex.match(name, r"^[A-Za-z0-9]([-A-Za-z0-9_.:]*[A-Za-z0-9])?$"), "name: must match ^[A-Za-z0-9]([-A-Za-z0-9_.:]*[A-Za-z0-9])?$"
        len(namespaces) >= 1 if _has(namespaces), "namespaces: needs 1 or more entries"
        len(namespaces) <= 64 if _has(namespaces), "namespaces: has over 64 entries"
        all v in namespaces {_size(v) <= 63} if _has(namespaces), "namespaces: an entry has over 63 characters"
        all v in namespaces {regex.match(v, r"^[a-z0-9*]([-a-z0-9*]*[a-z0-9*])?$")} if _has(namespaces), "namespaces: an entry must match ^[a-z0-9*]([-a-z0-9*]*[a-z0-9*])?$"
        _size(reason) <= 256 if _has(reason), "reason: has over 256 characters"
        _size(role) <= 253 if _has(role), "role: has over 253 characters"
        regex.match(role, r"^[^/%\x00-\x1f\x7f]+$") if _has(role), "role: must match ^[^/%\\x00-\\x1f\\x7f]+$"
        _has(role) != _has(clusterRole), "name exactly one of role and clusterRole"
        (not (_has(namespaces) or _has(namespaceSelector) or _has(role)) if clusterWide else _has(namespaces) != _has(namespaceSelector)), "name exactly one of namespaces, namespaceSelector and clusterWide: true; clusterWide needs a clusterRole"

schema RequestRules:
    # approvals is how many people must approve, up to 3. The default is 1. 0 is break-glass: the access
    # comes at once, with a notification and an alert.
    approvals?: int
    # approvers names the Groups whose members may approve. Administrators always may.
    approvers?: [str]
    # from names the Groups whose members may ask.
    from: [str]
    # maxDurationSeconds is the longest time that one may ask for, up to a year.
    maxDurationSeconds: int

    check:
        approvals >= 0 if _has(approvals), "approvals: is under 0"
        approvals <= 3 if _has(approvals), "approvals: is over 3"
        approvals >= 0 if _has(approvals), "approvals: must be a whole number"
        len(approvers) <= 16 if _has(approvers), "approvers: has over 16 entries"
        all v in approvers {_size(v) <= 253} if _has(approvers), "approvers: an entry has over 253 characters"
        all v in approvers {regex.match(v, r"^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$")} if _has(approvers), "approvers: an entry must match ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$"
        len(from) >= 1, "from: needs 1 or more entries"
        len(from) <= 16, "from: has over 16 entries"
        all v in from {_size(v) <= 253}, "from: an entry has over 253 characters"
        all v in from {regex.match(v, r"^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$")}, "from: an entry must match ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$"
        maxDurationSeconds >= 1, "maxDurationSeconds: is under 1"
        maxDurationSeconds <= 31536000, "maxDurationSeconds: is over 31536000"
        maxDurationSeconds >= 0, "maxDurationSeconds: must be a whole number"

schema SecretKeyRef:
    # key is the key in the Secret's data.
    key: str
    # name is the Secret's name.
    name: str

    check:
        _size(key) <= 253, "key: has over 253 characters"
        regex.match(key, r"^[-._a-zA-Z0-9]+$"), "key: must match ^[-._a-zA-Z0-9]+$"
        _size(name) <= 253, "name: has over 253 characters"
        regex.match(name, r"^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$"), "name: must match ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$"

schema UserSpec:
    # copyOf is set by a hub on the copies that it keeps here. The hub undoes any edit to a copy,
    # except isActive: false.
    copyOf?: CopyOf
    # email is for people to read. It never authenticates anyone.
    email?: str
    # expiresAt is when the User becomes as if inactive, such as 2030-01-01T00:00:00Z.
    expiresAt?: str
    # grants are the User's own roles and where they apply. No grants means no access.
    grants?: [Grant]
    # groups are the Groups, in the User's namespace, whose grants the User also holds.
    groups?: [Membership]
    # identities are the accounts at providers, and the jobs, that may sign in as the User at the login
    # service. They are refused outside the directory namespace.
    identities?: [Identity]
    # isActive false suspends the User: the ServiceAccount, bindings and sessions go, and the grants
    # stay written down for a return. The default is true.
    isActive?: bool
    # isAdmin makes the User a cluster-admin. It is refused outside the directory namespace.
    isAdmin?: bool
    # kubeconfigSecret asks for a Secret beside the User with a kubeconfig that Roster keeps fresh.
    # It is meant for bots.
    kubeconfigSecret?: KubeconfigSecret
    # nickname is the name to show, in any script.
    nickname?: str
    # password points at a Secret that holds the User's password for the login service. Leave it out
    # to let the person choose one by invite. The password itself never goes here.
    password?: Password
    # remoteGrants are roles in member clusters. They are refused outside the directory namespace.
    remoteGrants?: [RemoteGrant]
    # tel is a phone number, kept as typed.
    tel?: str

    check:
        _size(email) <= 254 if _has(email), "email: has over 254 characters"
        _size(expiresAt) <= 35 if _has(expiresAt), "expiresAt: has over 35 characters"
        regex.match(expiresAt, r"^(19[7-9][0-9]|[2-9][0-9]{3})-[0-9]{2}-[0-9]{2}T[0-9]{2}:[0-9]{2}:[0-9]{2}(\.[0-9]{1,9})?(Z|[+-]([01][0-9]|2[0-3]):[0-5][0-9])$") and _onCalendar(expiresAt) if _has(expiresAt), "expiresAt: must be a time such as 2030-01-01T00:00:00Z"
        len(grants) <= 64 if _has(grants), "grants: has over 64 entries"
        isunique([e.name for e in grants]) if _has(grants), "grants: two entries have the same name"
        len(groups) <= 64 if _has(groups), "groups: has over 64 entries"
        isunique([e.name for e in groups]) if _has(groups), "groups: two entries have the same name"
        len(identities) <= 16 if _has(identities), "identities: has over 16 entries"
        isunique([e.name for e in identities]) if _has(identities), "identities: two entries have the same name"
        _size(nickname) <= 256 if _has(nickname), "nickname: has over 256 characters"
        len(remoteGrants) <= 64 if _has(remoteGrants), "remoteGrants: has over 64 entries"
        isunique([e.name for e in remoteGrants]) if _has(remoteGrants), "remoteGrants: two entries have the same name"
        _size(tel) <= 64 if _has(tel), "tel: has over 64 characters"
