package importer

import (
	"fmt"
	"strings"
	"testing"

	"github.com/kuberoster/roster/pkg/cli/importer/people"
)

func TestExportsOfOtherSystems(t *testing.T) {
	const pia, gone = "pia|pia@example.net", "|inactive|until 2024-06-30 23:59:59"
	for file, want := range map[string]string{
		"Work Email,Employment Status,Termination Date\npia@example.net,Terminated,2024-06-30": pia + gone,
		"E-Mail-Adresse;Aktiv;Gültig bis\npia@example.net;Nein;30.06.2024":                     pia + gone,
		"邮箱,员工状态,离职日期\npia@example.net,离职,2024年6月30日":                                          pia + gone,
		"Login;Statut\npia;VERROUILLE": "pia|inactive",
		"UPN,Enabled,AccountExpirationDate,PasswordExpired\npia@example.net,True,2024-06-30 00:00,x": pia + "|until 2024-06-30 00:00:00",
		"mail;Enabled\npia@example.net;WAHR":                                                 pia,
		"mail;Enabled\npia@example.net;FAUX":                                                 pia + "|inactive",
		"username,status,billing-active,has-2fa\npia,Member,0,1":                             "pia",
		"username,status\npia,Deactivated":                                                   "pia|inactive",
		"姓名,工作邮箱\n皮娅,pia@example.net":                                                        "pia|皮娅|pia@example.net",
		"username;expires\npia;02.05.2031":                                                   "pia|until 2031-05-02 23:59:59",
		"username,end date,termination date,last day\npia,2031-01-01,2030-01-01,never":       "pia|until 2030-01-01 23:59:59",
		"username,businessPhones,groups\npia,[],[]":                                          "pia",
		`username,businessPhones,groups` + "\n" + `pia,"[""+1 555"",""2""]","[""a"",""b""]"`: "pia|+1 555|in a|in b",
		"username,Team\nPia_Holm,Data Platform":                                              "pia-holm",
		"username,isAdmin\npia,False":                                                        "pia",
		// None of these says who has left.
		"username,Department,State,Marital status,Last active,MFA status,Hire date,Exit interview,Gender\npia,Backend,WA,single,2026-01-01,Disabled,2020-01-01,,f": "pia",
	} {
		t.Run(want, func(t *testing.T) { wantObjects(t, read(t, file, ReadOptions{}), want) })
	}
}

func TestAColumnInDoubtStopsTheImportUntilItIsExplained(t *testing.T) {
	for _, c := range []struct{ title, cell, doubt, field, want string }{
		{"isAdmin", "True", "would make administrators", "is_admin", "pia|admin"},
		{"is_admin", "1", "would make administrators", "is_admin", "pia|admin"},
		{"Administrator", "ja", "would make administrators", "is_admin", "pia|admin"},
		{"HR status", "Left", "looks like a status", "status", "pia|inactive"},
		{"Remarks", "Terminated", "looks like a status", "status", "pia|inactive"},
		{"", "Suspended", "looks like a status", "status", "pia|inactive"},
		{"Still employed?", "no", "looks like a status", "is_active", "pia|inactive"},
		{"accountLockedOut", "true", "looks like a status", "suspended", "pia|inactive"},
		{"Статус", "нет", "looks like a status", "is_active", "pia|inactive"},
		{"Assignment ends", "2024-06-30", "looks like an end date", "expires", "pia|until 2024-06-30 23:59:59"},
		{"deletedDateTime", "2024-06-30T08:00:00Z", "looks like an end date", "expires", "pia|until 2024-06-30 08:00:00"},
		{"Befristet bis", "30.06.2024", "looks like an end date", "expires", "pia|until 2024-06-30 23:59:59"},
		{"groups", "Équipe R&D", "cannot name a Group", "groups", "pia|in equipe-r-d"},
	} {
		t.Run(c.title, func(t *testing.T) {
			file, title := fmt.Sprintf("username,%s\npia,%s\n", c.title, c.cell), c.title
			if title == "" {
				title = "column 2"
			}
			wantRefusal(t, file, ReadOptions{}, c.doubt, "--column '"+title+"=")
			wantObjects(t, read(t, file, columns(title+"="+c.field)), c.want)
			wantObjects(t, read(t, file, columns(title+"=ignore")), "pia")
		})
	}
}

func TestChoosingColumns(t *testing.T) {
	const file = "Staff of 2027\nBadge,Handle,Team,Desk\n0042,Pia_Holm,Data Platform; Ops,7\n"
	wantRefusal(t, file, ReadOptions{}, "--column 'TITLE=username'")
	b := read(t, file, columns("badge=employee_id", "Handle=username", "Team=groups"))
	wantObjects(t, b, "pia-holm|in data-platform|in ops")
	if wantText(t, strings.Join(b.Notices(), "\n"), "not known: Desk"); b.Users[0].ID != "0042" {
		t.Errorf("the ID is %q", b.Users[0].ID)
	}
	wantRefusal(t, file, columns("Handle=username", "Teams=groups"), `"Teams", which is not in the header`)
	wantRefusal(t, "username,employee id\na,007\nb,7\n", ReadOptions{}, "row 2 and row 3", "employee ID")
	wantRefusal(t, "username,employee id\na,1.2E+15\n", ReadOptions{}, "rounded")
	for _, choices := range [][]string{{"Team"}, {"=groups"}, {"Team=squad"}, {"Team=groups", "team=ignore"}} {
		if _, err := people.ParseChoices(choices); err == nil {
			t.Errorf("%q was accepted", choices)
		}
	}
}

func TestBindingsThatShareAName(t *testing.T) {
	b := read(t, `{apiVersion: rbacmanager.reactiveops.io/v1beta1, kind: RBACDefinition, metadata: {name: lab}, rbacBindings: [
{name: work, subjects: [{kind: User, name: pia}], roleBindings: [{clusterRole: admin, namespace: a}]},
{name: work, subjects: [{kind: User, name: max}], roleBindings: [{clusterRole: view, namespace: b}]}]}`, ReadOptions{})
	wantObjects(t, b, "Group lab-work|User pia|admin in [a]", "Group lab-work-2|User max|view in [b]")
	checkSound(t, b)
}

func TestDateOrder(t *testing.T) {
	const file = "username,expires\na,03/04/2031\nb,5/6/31 9:00 AM\nc,2031-07-08\n"
	wantRefusal(t, file, ReadOptions{}, "row 2", "row 3", "--date-order")
	wantObjects(t, read(t, file, ReadOptions{DateOrder: "dmy"}), "a|until 2031-04-03 23:59:59", "b|until 2031-06-05 09:00:00", "c|until 2031-07-08 23:59:59")
	wantObjects(t, read(t, file, ReadOptions{DateOrder: "mdy"}), "a|until 2031-03-04 23:59:59", "b|until 2031-05-06 09:00:00", "c|until 2031-07-08 23:59:59")
	wantRefusal(t, "username,expires\na,31/03/2031\n", ReadOptions{DateOrder: "mdy"}, "not a date")
}
