package people

import (
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"
)

// spellings maps titles to fields. The first of each is the field's name for --column. Where several
// columns give one text, the first one here with a value wins.
var spellings = [fields][]string{
	username: {
		"username", "login", "login name", "user login", "okta username", "userPrincipalName", "UPN", "sAMAccountName",
		"Benutzername", "Anmeldename", "nom d'utilisateur", "nombre de usuario", "用户名", "ユーザー名",
	},
	user: {"user"},
	id: {
		"employee_id", "employee number", "employee no", "employee code", "emp id", "staff id", "staff number", "worker id",
		"personnel number", "Personalnummer", "matricule", "número de empleado", "工号", "员工编号", "社員番号",
	},
	nickname: {
		"nickname", "display name", "full name", "name", "employee name",
		"Anzeigename", "nom complet", "nombre completo", "姓名", "氏名", "名前",
	},
	firstName: {"first_name", "given name", "Vorname", "prénom", "nombre"},
	lastName:  {"last_name", "surname", "family name", "Nachname", "nom", "apellido", "apellidos"},
	email: {
		"email", "email address", "primary email", "mail", "work email", "user email", "business email", "company email",
		"E-Mail-Adresse", "adresse e-mail", "courriel", "correo", "correo electrónico",
		"工作邮箱", "企业邮箱", "邮箱", "电子邮箱", "电子邮件", "メールアドレス", "メール",
	},
	tel: {
		"tel", "phone", "phone number", "telephone", "mobile", "mobile phone", "mobile number", "primary phone",
		"work phone", "telephoneNumber", "office phone", "business phones",
		"Telefon", "teléfono", "电话", "手机", "手机号", "手机号码", "電話番号",
	},
	admin:  {"is_admin", "admin", "administrator", "cluster admin"},
	active: {"is_active", "active", "enabled", "is enabled", "account enabled", "aktiv", "aktiviert", "actif", "activo", "ativo", "启用", "是否在职", "有効"},
	blocked: {
		"suspended", "is suspended", "block sign in", "block credential", "blocked", "disabled", "is disabled", "inactive",
		"deactivated", "archived", "locked", "locked out", "terminated", "deleted",
		"gesperrt", "deaktiviert", "désactivé", "verrouillé", "bloqueado", "禁用",
	},
	status: {
		"status", "user status", "account status", "new status", "employment status", "employee status", "worker status",
		"statut", "estado", "状态", "账号状态", "员工状态", "在职状态", "ステータス",
	},
	groups: {"groups", "group", "Gruppen", "groupes", "grupos", "用户组"},
	expires: {
		"expires", "expires at", "expires on", "expiry", "expiry date", "expiration", "expiration date", "expiration timestamp",
		"end date", "valid until", "valid to", "account expiration date", "termination date", "contract end", "contract end date",
		"leaving date", "leave date", "exit date", "last day", "last working day", "employeeLeaveDateTime",
		"gültig bis", "Austrittsdatum", "Ablaufdatum", "Enddatum", "date de fin", "date d'expiration", "date de sortie",
		"fecha de baja", "fecha de fin", "离职日期", "到期日期", "有效期至", "退職日", "有効期限",
	},
	ignored: {"ignore"},
}

// yesNo includes the words that spreadsheets in other languages write for true and false.
var yesNo = meanings(
	"true, t, yes, y, on, wahr, ja, vrai, oui, verdadero, sí, verdadeiro, sim, vero, waar, истина, да, 是, はい",
	"false, f, no, n, off, falsch, nein, faux, non, falso, não, onwaar, nee, ложь, нет, 否, いいえ",
)

// statuses says who is active. Okta's staged accounts have not been let in yet, and its locked ones are
// kept out. Slack writes an active person's role.
var statuses = meanings(
	"active, enabled, provisioned, pending user action, recovery, password reset, password expired, employed, current, "+
		"member, admin, owner, primary owner, multi-channel guest, single-channel guest, "+
		"aktiv, aktiviert, actif, activé, activo, ativo, 在职, 正常, 启用, 有効, 在籍",
	"inactive, disabled, suspended, archived, blocked, deleted, deactivated, deprovisioned, staged, locked, locked out, "+
		"terminated, left, leaver, former, resigned, retired, offboarded, expired, "+
		"inaktiv, gesperrt, deaktiviert, ausgetreten, ausgeschieden, inactif, désactivé, verrouillé, suspendu, bloqué, "+
		"inactivo, bloqueado, suspendido, baja, inativo, 离职, 已离职, 禁用, 停用, 無効, 退職",
)

func meanings(yes, no string) map[string]bool {
	words := map[string]bool{}
	for meaning, list := range map[bool]string{true: yes, false: no} {
		for word := range strings.SplitSeq(list, ",") {
			words[fold(word)] = meaning
		}
	}
	return words
}

// fold keeps a text's letters and digits, in lower case and without accents.
func fold(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsDigit(r) {
			return unicode.ToLower(r)
		}
		return -1
	}, norm.NFKD.String(text))
}
