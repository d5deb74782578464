# Prometheus loads this file as it is. docs/operations.md says what to do about each alert.
groups:
- name: roster
  rules:
  - alert: RosterRemovalOverdue
    expr: max(roster_oldest_pending_removal_seconds) > 60
    labels: {severity: critical}
    annotations:
      summary: Access that should have ended over a minute ago is still in place.
  - alert: RosterBlind
    expr: max(roster_blind_seconds) > 60
    labels: {severity: critical}
    annotations:
      summary: Roster's controller cannot watch the cluster, so it sees no revocation.
  - alert: RosterNoLeader
    expr: absent(roster_leader == 1)
    for: 3m
    labels: {severity: critical}
    annotations:
      summary: No Roster controller is at work, so no access expires or is revoked.
  - alert: RosterPolicyMissing
    expr: roster_policy_installed == 0 and roster_leader == 1
    for: 5m
    labels: {severity: critical}
    annotations:
      summary: Roster's admission policy is missing or switched off, so no access is added.
  - alert: RosterSyncErrors
    expr: sum by (loop) (rate(roster_sync_total{result="error"}[5m])) > 0
    for: 15m
    labels: {severity: warning}
    annotations:
      summary: Roster's {{ $labels.loop }} loop has been failing for 15 minutes.
  - alert: RosterBreakGlass
    expr: max(roster_break_glass_requests) > 0
    labels: {severity: warning}
    annotations:
      summary: Someone has taken access that needed nobody's approval.
  - alert: RosterMemberUnreachable
    expr: max by (member) (roster_member_reachable) == 0
    for: 5m
    labels: {severity: critical}
    annotations:
      summary: Roster's hub cannot reach {{ $labels.member }}, so no revocation gets there.
  - alert: RosterMemberBehind
    expr: max by (member) (roster_member_behind_seconds) > 300
    labels: {severity: critical}
    annotations:
      summary: A change has waited over 5 minutes for {{ $labels.member }} to confirm it.
  - alert: RosterMemberCredentialExpiring
    expr: max by (member) (roster_member_credential_seconds) < 12 * 3600
    for: 5m
    labels: {severity: warning}
    annotations:
      summary: The hub's credential for {{ $labels.member }} ends within 12 hours, and has not been renewed.
