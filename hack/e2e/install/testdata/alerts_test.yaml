# For "promtool test rules".
rule_files: [../../../../artifacts/chart/files/alerts.yaml]
tests:
- name: a healthy leader and its standby raise nothing
  interval: 1m
  input_series:
  - {series: 'roster_leader{pod="a"}', values: 1+0x30}
  - {series: 'roster_leader{pod="b"}', values: 0+0x30}
  - {series: 'roster_policy_installed{pod="a"}', values: 1+0x30}
  - {series: 'roster_policy_installed{pod="b"}', values: 0+0x30}
  - {series: 'roster_oldest_pending_removal_seconds{pod="a"}', values: 2+0x30}
  - {series: 'roster_sync_total{pod="a",loop="users",result="retry"}', values: 0+5x30}
  - {series: 'roster_sync_total{pod="a",loop="users",result="error"}', values: 0+0x10 3+0x20}
  - {series: 'roster_blind_seconds{pod="a"}', values: 0+0x24 1 0+0x5}
  alert_rule_test:
  - {eval_time: 25m, alertname: RosterRemovalOverdue}
  - {eval_time: 25m, alertname: RosterBlind}
  - {eval_time: 25m, alertname: RosterNoLeader}
  - {eval_time: 25m, alertname: RosterPolicyMissing}
  - {eval_time: 14m, alertname: RosterSyncErrors}
  - {eval_time: 28m, alertname: RosterSyncErrors}
- name: a leader in trouble
  interval: 1m
  input_series:
  - {series: 'roster_leader{pod="a"}', values: 1+0x30}
  - {series: 'roster_policy_installed{pod="a"}', values: 0+0x30}
  - {series: 'roster_oldest_pending_removal_seconds{pod="a"}', values: 0+60x30}
  - {series: 'roster_sync_total{pod="a",loop="bindings",result="error"}', values: 0+2x30}
  - {series: 'roster_blind_seconds{pod="a"}', values: 0+60x30}
  alert_rule_test:
  - eval_time: 2m
    alertname: RosterBlind
    exp_alerts:
    - exp_labels: {severity: critical}
      exp_annotations: {summary: "Roster's controller cannot watch the cluster, so it sees no revocation."}
  - eval_time: 2m
    alertname: RosterRemovalOverdue
    exp_alerts:
    - exp_labels: {severity: critical}
      exp_annotations: {summary: Access that should have ended over a minute ago is still in place.}
  - eval_time: 6m
    alertname: RosterPolicyMissing
    exp_alerts:
    - exp_labels: {severity: critical, pod: a}
      exp_annotations: {summary: "Roster's admission policy is missing or switched off, so no access is added."}
  - eval_time: 17m
    alertname: RosterSyncErrors
    exp_alerts:
    - exp_labels: {severity: warning, loop: bindings}
      exp_annotations: {summary: Roster's bindings loop has been failing for 15 minutes.}
- name: only a standby, and then no pod at all
  interval: 1m
  input_series:
  - {series: 'roster_leader{pod="b"}', values: 0+0x5}
  alert_rule_test:
  - eval_time: 4m
    alertname: RosterNoLeader
    exp_alerts: &noLeader
    - exp_labels: {severity: critical}
      exp_annotations: {summary: "No Roster controller is at work, so no access expires or is revoked."}
  - {eval_time: 20m, alertname: RosterNoLeader, exp_alerts: *noLeader}
- name: break-glass, for as long as the controller shows it
  interval: 1m
  input_series:
  - {series: 'roster_break_glass_requests{pod="a"}', values: 0 0 1 1 0 0}
  alert_rule_test:
  - {eval_time: 1m, alertname: RosterBreakGlass}
  - eval_time: 2m
    alertname: RosterBreakGlass
    exp_alerts:
    - exp_labels: {severity: warning}
      exp_annotations: {summary: Someone has taken access that needed nobody's approval.}
  - {eval_time: 4m, alertname: RosterBreakGlass}
- name: one member in trouble, and one whose tokens are capped at a day
  interval: 1m
  input_series:
  - {series: 'roster_member_reachable{member="prod"}', values: 0+0x10}
  - {series: 'roster_member_behind_seconds{member="prod"}', values: 0+60x10}
  - {series: 'roster_member_credential_seconds{member="prod"}', values: 40000-60x10}
  - {series: 'roster_member_reachable{member="dev"}', values: 1+0x10}
  - {series: 'roster_member_behind_seconds{member="dev"}', values: 1+0x10}
  - {series: 'roster_member_credential_seconds{member="dev"}', values: 65400-60x10}
  alert_rule_test:
  - eval_time: 8m
    alertname: RosterMemberUnreachable
    exp_alerts:
    - exp_labels: {severity: critical, member: prod}
      exp_annotations: {summary: "Roster's hub cannot reach prod, so no revocation gets there."}
  - eval_time: 8m
    alertname: RosterMemberBehind
    exp_alerts:
    - exp_labels: {severity: critical, member: prod}
      exp_annotations: {summary: A change has waited over 5 minutes for prod to confirm it.}
  - eval_time: 8m
    alertname: RosterMemberCredentialExpiring
    exp_alerts:
    - exp_labels: {severity: warning, member: prod}
      exp_annotations: {summary: "The hub's credential for prod ends within 12 hours, and has not been renewed."}
