package importing

import (
	"context"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"sync"
	"time"

	"github.com/schollz/progressbar/v3"
	"golang.org/x/term"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	adminv1 "github.com/kuberoster/roster/pkg/apis/admin/v1"
	"github.com/kuberoster/roster/pkg/cli"
	"github.com/kuberoster/roster/pkg/cli/importer"
	"github.com/kuberoster/roster/pkg/identity/invite"
	"github.com/kuberoster/roster/pkg/safetext"
)

// progress follows the objects as they are written: it counts them, and invites the new people.
type progress struct {
	env    *cli.Env
	issuer *invite.Issuer
	dryRun cli.DryRun

	mu      sync.Mutex
	bar     *progressbar.ProgressBar
	counts  [importer.Unchanged + 1]int
	links   *csv.Writer
	invited int
}

func newProgress(env *cli.Env, total int, issuer *invite.Issuer, dryRun cli.DryRun) *progress {
	p := &progress{env: env, issuer: issuer, dryRun: dryRun, links: csv.NewWriter(env.Out)}
	// Lines on the same terminal would tear the bar, and show progress by themselves.
	if listing := issuer != nil || dryRun.On(); isTerminal(env.ErrOut) && (!listing || !isTerminal(env.Out)) {
		p.bar = progressbar.NewOptions(total, progressbar.OptionSetWriter(env.ErrOut), progressbar.OptionShowCount(),
			progressbar.OptionThrottle(100*time.Millisecond), progressbar.OptionClearOnFinish())
	}
	if issuer != nil {
		cli.MakePrivate(env.Out)
		_ = p.links.Write([]string{"username", "nickname", "email", "link", "expires"}) // The next Flush reports a failure.
	}
	return p
}

func isTerminal(out io.Writer) bool {
	file, ok := out.(*os.File)
	return ok && term.IsTerminal(int(file.Fd()))
}

func (p *progress) done(ctx context.Context, object metav1.Object, action importer.Action) error {
	user, isUser := object.(*adminv1.User)
	p.mu.Lock()
	p.counts[action]++
	if p.bar != nil {
		_ = p.bar.Add(1)
	}
	if p.dryRun.On() && action != importer.Unchanged {
		kind := "group"
		if isUser {
			kind = "user"
		}
		fmt.Fprintf(p.env.Out, "%s/%s %s%s\n", kind, object.GetName(), action, p.dryRun.Suffix())
	}
	p.mu.Unlock()
	if p.issuer == nil || !isUser || user.Annotations[importer.AnnotationInvite] == "" || user.Spec.Password != nil {
		return nil
	}
	return p.invite(ctx, user)
}

// invite prints each link as soon as it exists, since it cannot be shown again.
func (p *progress) invite(ctx context.Context, user *adminv1.User) error {
	link, err := p.issuer.Invite(ctx, user, invite.KeepPending, p.env.Now())
	if errors.Is(err, invite.ErrInactive) || errors.Is(err, invite.ErrPending) || errors.Is(err, invite.ErrEnrolled) {
		return nil
	}
	if err != nil {
		return fmt.Errorf("inviting: %w", err)
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	_ = p.links.Write([]string{user.Name, safetext.Cell(user.Spec.Nickname), safetext.Cell(user.Spec.Email), link.Link, link.Expires.UTC().Format(time.RFC3339)})
	if p.links.Flush(); p.links.Error() != nil {
		return fmt.Errorf("the link is lost; make another with kubectl roster invite: %w", p.links.Error())
	}
	p.invited++
	return nil
}

// finish prints the counts, and reports whether any object was reached.
func (p *progress) finish() bool {
	if p.bar != nil {
		_ = p.bar.Finish()
	}
	p.links.Flush()
	if p.counts == [len(p.counts)]int{} {
		return false
	}
	var parts []string
	for action, count := range p.counts {
		parts = append(parts, fmt.Sprintf("%d %s", count, importer.Action(action)))
	}
	summary := strings.Join(parts, ", ") + p.dryRun.Suffix()
	if p.issuer != nil { // Standard output is the CSV.
		p.env.Notef("%s, %d invited", summary, p.invited)
	} else {
		fmt.Fprintln(p.env.Out, summary)
	}
	return true
}
