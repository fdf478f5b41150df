package autoscale

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/hashicorp/go-hclog"
	"github.com/prometheus/common/model"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/troupe/troupe/envs/upf"
	"github.com/troupe/troupe/internal/data/prometheus"
	"github.com/troupe/troupe/internal/eval/report"
)

// A controller makes the decisions for one Deployment. One that is not the
// leader makes them too, so that its policy knows the load when it takes over.
type controller struct {
	*action
	decider    *decider
	prometheus *prometheus.Client
	cluster    *cluster
	log        hclog.Logger
	metrics    metrics

	states map[string]bool // whether each warning stands, by its reason
	advice string          // the last change that was only reported
	led    bool            // at the last decision
}

// rehearse returns the errors that waiting would not cure. A Prometheus that is down is not one.
func (c *controller) rehearse(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, startTimeout)
	defer cancel()
	t, err := c.cluster.look(ctx)
	if err != nil {
		return err
	}
	if c.Write {
		if refusal := t.refusal(c.decider.pool.DrainTime()); refusal != "" {
			return errors.New(refusal)
		}
		if err := c.cluster.scale(ctx, t, t.replicas(), metav1.DryRunAll); err != nil && !apierrors.IsConflict(err) {
			return err
		}
	}
	if _, _, err := c.ask(ctx); errors.Is(err, prometheus.ErrQuery) {
		return err
	}
	return nil
}

// step makes one decision. It returns only an error that needs a restart.
func (c *controller) step(running context.Context) error {
	patience := max(c.decider.pool.DecideEvery, 5*time.Second)
	ctx, cancel := context.WithTimeout(running, patience)
	defer cancel()
	survey, answers, unanswered := c.ask(ctx)

	// Kubernetes comes second, so that the Deployment has little time to change before it is scaled.
	ctx, cancel = context.WithTimeout(running, patience)
	defer cancel()
	t, err := c.cluster.look(ctx)
	switch {
	case running.Err() != nil:
		return nil
	case err != nil:
		c.warn(t, unreachable, err.Error())
		return nil
	case metav1.FormatLabelSelector(t.Spec.Selector) != c.cluster.selector:
		return fmt.Errorf("%s was replaced by a Deployment of other pods: start again to follow those", t.Name)
	}
	c.warn(t, unreachable, "")

	survey.ready = t.ready
	m := survey.measure(answers[0], answers[1], answers[2])
	if unanswered != nil {
		m = measurement{blind: true, doubt: "Prometheus did not answer: " + unanswered.Error()}
	}
	every := scrape(answers[1])
	c.decider.scraped(every)
	c.decider.miss(&m)
	d := c.decider.decide(t.replicas(), len(t.ready), m)
	feedback := c.decider.feedback
	if m.doubt == "" && feedback.Suspect() {
		m.doubt = fmt.Sprintf("this looks like a bad sample: %.0f sessions, %.4g requests a second and %.4g blocked, on %d pods", m.sessions, m.requests, m.blocked, len(t.ready))
	}
	leading := c.cluster.leading()
	if leading && !c.led { // a standby made no events of the warnings that stand
		clear(c.states)
		c.log.Info("leading")
	}
	c.led = leading
	c.metrics.show(t, m, d, leading)
	c.metrics.correction.Set(feedback.Factor())

	pool := c.decider.pool
	refusal := t.refusal(pool.DrainTime())
	c.warn(t, refused, refusal)
	c.warn(t, unsound, m.doubt)
	c.warn(t, fallback, when(d.fallback, "the load equals %.4g requests a second, past the %.4g of training, so Erlang-B sizes the pool", c.decider.smoothed, c.decider.peakRate))
	for topic := range upf.Topics {
		c.warn(t, findings[topic], when(feedback.Stands(topic), "%s", feedback.Describe(topic)))
	}
	if trained := max(pool.Scrape, pool.DecideEvery); every > 0 {
		c.warn(t, slow, when(every > 2*trained, "they come every %v, and it was trained for %v: train with --scrape", every.Round(100*time.Millisecond), trained))
	}
	if refusal == "" || !c.Write {
		c.apply(ctx, t, m, d)
	}
	return nil
}

// apply carries out a decision, or says that it would.
func (c *controller) apply(ctx context.Context, t target, m measurement, d decision) {
	change := fmt.Sprintf("from %d to %d replicas", t.replicas(), d.replicas)
	load := fmt.Sprintf(", with %d ready, %.0f sessions and %.4g requests a second", len(t.ready), m.sessions, m.requests)
	switch {
	case d.replicas == t.replicas():
	case !c.Write && change != c.advice:
		c.advice = change
		c.tell(t, corev1.EventTypeNormal, "WouldScale", "would scale "+change+load)
	case c.Write && c.cluster.leading():
		if err := c.cluster.scale(ctx, t, d.replicas); err == nil {
			c.warn(t, failed, "")
			c.metrics.scaled.Inc()
			c.tell(t, corev1.EventTypeNormal, "Scaled", "scaled "+change+load)
		} else if !apierrors.IsConflict(err) && !errors.Is(err, context.Canceled) { // after a conflict, the next decision sees what changed
			c.warn(t, failed, err.Error())
		}
	}
}

// ask returns the recent samples of the three metrics, and the survey that reads them.
func (c *controller) ask(ctx context.Context) (s survey, answers [3]prometheus.Answer, err error) {
	s = survey{maxAge: c.Load.MaxAge, podLabel: model.LabelName(c.Load.PodLabel)}
	if s.now, err = c.prometheus.Now(ctx); err != nil {
		return s, answers, err
	}
	for i, selector := range []string{c.Load.Sessions, c.Load.Requests, c.Load.Blocked} {
		// Twice the age holds the sample before the last, and shows a series that has gone quiet.
		answers[i], err = c.prometheus.Recent(ctx, selector, 2*s.maxAge, s.now)
		if errors.Is(err, prometheus.ErrQuery) {
			err = fmt.Errorf("%q must be a selector, such as name{label=\"value\"}, but %w", selector, err)
		}
		if err != nil {
			break
		}
	}
	return s, answers, err
}

// A warning is a state that is told when it starts and when it ends.
type warning struct{ reason, start, end string }

var (
	unsound     = warning{reason: "UnsoundMetrics", start: "not scaling in", end: "the metrics are sound again"}
	fallback    = warning{reason: "Fallback", start: "falling back", end: "the policy is in charge again"}
	slow        = warning{reason: "SlowMetrics", start: "the metrics are slower than the policy expects", end: "the metrics are as fast as in training"}
	refused     = warning{reason: "Refused", start: "refusing to act", end: "nothing is in the way of acting any more"}
	failed      = warning{reason: "FailedScale", start: "cannot scale", end: "scaling works again"}
	unreachable = warning{reason: "Unreachable", start: "cannot read the Deployment", end: "the Deployment can be read again"}
)

// findings are the warnings of the feedback.
var findings = [upf.Topics]warning{
	upf.SessionLength: {reason: "SessionLength", start: "correcting the load", end: "sessions last as long as in training again"},
	upf.PodCapacity:   {reason: "PodCapacity", start: "correcting the load", end: "pods hold as many sessions as in training again"},
	upf.PodsNotReady:  {reason: "PodsNotReady", start: "asking for more replicas", end: "the pods become ready again"},
	upf.AtLimit:       {reason: "AtLimit", start: "cannot hold the budget", end: "the most replicas are enough again"},
}

// when words a cause if it stands.
func when(stands bool, format string, args ...any) string {
	if !stands {
		return ""
	}
	return fmt.Sprintf(format, args...)
}

// warn takes a warning's cause, which is empty if it does not stand.
func (c *controller) warn(t target, w warning, cause string) {
	switch stands := cause != ""; {
	case stands && !c.states[w.reason]:
		c.tell(t, corev1.EventTypeWarning, w.reason, w.start+": "+cause)
	case !stands && c.states[w.reason]:
		c.tell(t, corev1.EventTypeNormal, w.reason+"Ended", w.end)
	}
	c.states[w.reason] = cause != ""
	c.metrics.warnings.WithLabelValues(w.reason).Set(truth(cause != ""))
}

// tell logs a message and, unless another process leads, makes it an event of the Deployment.
func (c *controller) tell(t target, kind, reason, message string) {
	message = report.Printable(message)
	if kind == corev1.EventTypeWarning {
		c.log.Warn(message)
	} else {
		c.log.Info(message)
	}
	if t.Deployment != nil && t.UID != "" && (!c.Write || c.cluster.leading()) {
		c.cluster.record(t, kind, reason, message)
	}
}
