package importing

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"strings"
	"sync"
	"time"

	"github.com/schollz/progressbar/v3"

	adminv1 "github.com/kuberoster/roster/pkg/apis/admin/v1"
	"github.com/kuberoster/roster/pkg/cli"
	"github.com/kuberoster/roster/pkg/cli/importer"
	"github.com/kuberoster/roster/pkg/identity/invite"
	"github.com/kuberoster/roster/pkg/safetext"
)

// progress follows the objects as they are written: it shows each change, and invites the new people.
type progress struct {
	env    *cli.Env
	dryRun cli.DryRun
	// links is nil unless people are invited. Standard output is then their CSV, and out is standard error.
	links *cli.Links
	out   io.Writer

	mu     sync.Mutex
	bar    *progressbar.ProgressBar
	counts [importer.Suspended + 1]int
}

func newProgress(env *cli.Env, total int, issuer *invite.Issuer, dryRun cli.DryRun) *progress {
	p := &progress{env: env, dryRun: dryRun, out: env.Out}
	if issuer != nil {
		p.links, p.out = env.NewLinks(issuer), env.ErrOut
	}
	// Lines on the same terminal would tear the bar, and show progress by themselves.
	if cli.IsTerminal(env.ErrOut) && !cli.IsTerminal(p.out) {
		p.bar = progressbar.NewOptions(total, progressbar.OptionSetWriter(env.ErrOut), progressbar.OptionShowCount(),
			progressbar.OptionThrottle(100*time.Millisecond), progressbar.OptionClearOnFinish())
	}
	return p
}

func (p *progress) done(ctx context.Context, outcome importer.Outcome) error {
	p.show(outcome)
	user, isUser := outcome.Object.(*adminv1.User)
	if p.links == nil || !isUser || user.Annotations[importer.AnnotationInvite] == "" {
		return nil
	}
	return p.links.Invite(ctx, user)
}

func (p *progress) show(outcome importer.Outcome) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.counts[outcome.Action]++
	if outcome.Action != importer.Unchanged {
		fields := cmp.Or(strings.Join(outcome.Fields, "; "), "the import's own annotations")
		line := fmt.Sprintf("%s/%s %s%s: %s", strings.ToLower(outcome.Kind), outcome.Object.GetName(), outcome.Action, p.dryRun.Suffix(), fields)
		fmt.Fprintln(p.out, safetext.Line(line))
	}
	for _, applied := range outcome.Applied {
		p.env.Notef("Warning: %s", cli.ManifestWarning(applied, outcome.Object.GetName()))
	}
	if p.bar != nil {
		_ = p.bar.Add(1)
	}
}

// finish prints the counts, and reports whether any object was reached.
func (p *progress) finish() bool {
	if p.bar != nil {
		_ = p.bar.Finish()
	}
	var parts []string
	for action, count := range p.counts {
		if count > 0 || importer.Action(action) != importer.Suspended {
			parts = append(parts, fmt.Sprintf("%d %s", count, importer.Action(action)))
		}
	}
	if p.links != nil {
		parts = append(parts, fmt.Sprintf("%d invited", p.links.Close()))
	}
	if p.counts == [len(p.counts)]int{} {
		return false
	}
	fmt.Fprintln(p.out, strings.Join(parts, ", ")+p.dryRun.Suffix())
	return true
}
