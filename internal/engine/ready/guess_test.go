package ready

import (
	"strings"
	"testing"

	"hull.dev/hull/internal/data/mask"
)

// judgePot judges an object of generation 2 whose kind has no rule.
func judgePot(t *testing.T, status string) Health {
	t.Helper()
	return Rules{}.Judge(parse(t, "apiVersion: example.test/v1, kind: Pot, metadata: {generation: 2}, status: "+status), Started)
}

func TestGuess(t *testing.T) {
	for status, want := range map[string]State{
		"null": Ready,
		"{}":   Ready,

		conditions("Available=True", "Degraded=False", "Paused=False"): Ready,
		conditions("NoErrors=True", "DatabaseReady=Unknown"):           Ready,
		conditions("Ready=True", "Degraded=True"):                      Failed,
		conditions("NotReady=True"):                                    Failed,
		conditions("InstallPlanFailed=True"):                           Failed,
		conditions("Synced=False:ReconcileError"):                      Failed,
		conditions("Progressing=False:ProgressDeadlineExceeded"):       Failed,
		conditions("Synced=False"):                                     Progressing,
		conditions("Available=Unknown"):                                Progressing,
		conditions("DatabaseReady=False"):                              Progressing,
		"{parents: [" + conditions("Accepted=False") + "]}":            Progressing,
		"{conditions: [{type: Healthy, status: false}]}":               Progressing,

		conditions("Ready=True@1"):                                                Progressing,
		conditions("Ready=True@1", "Synced=True@2"):                               Progressing,
		conditions("Ready=True@2", "Accepted=True@1"):                             Ready,
		conditions("Ready=True@2", "Stalled=True@1"):                              Ready,
		conditions("Available=True@2", "Degraded=True@1"):                         Ready,
		conditions("Degraded=True@1"):                                             Progressing,
		conditions("Ready=True@0"):                                                Ready,
		"{observedGeneration: '1', phase: Running}":                               Progressing,
		"{observedGeneration: '1', phase: Failed}":                                Progressing,
		"{observedGeneration: '2', phase: Running}":                               Ready,
		"{observedGeneration: 7f9c, phase: Running}":                              Ready,
		"{observedGeneration: '2', conditions: [{type: Ready, status: 'False'}]}": Progressing,

		"{phase: Running}":                    Ready,
		"{state: CreateFailed}":               Failed,
		"{health: {status: Degraded}}":        Failed,
		"{applicationState: {state: FAILED}}": Failed,
		"{currentState: Waiting for pods}":    Progressing,
		"{status: NOT_READY}":                 Progressing,
		"Error":                               Failed,
		"{lastBackup: {phase: Failed}}":       Ready,
		"{runs: [{phase: Failed}]}":           Ready,
		"{ready: false}":                      Progressing,
		"{replicas: 3, readyReplicas: 2}":     Progressing,
		"{replicas: 3, readyReplicas: 3}":     Ready,
	} {
		if got := judgePot(t, status); got.State != want {
			t.Errorf("%s: got %s (%s), want %s", status, got.State, got.Message, want)
		}
	}
}

func TestAVerdictQuotesTheObject(t *testing.T) {
	const full = "{type: Degraded, status: 'True', reason: DiskFull, message: no space is left}"
	for status, want := range map[string]string{
		"{conditions: [{type: Synced, status: Unknown}, " + full + "]}":                  "DiskFull: no space is left",
		"{conditions: [{type: Ready, status: 'False', reason: Cold, message: heating}]}": "Cold: heating",
		conditions("Available=False:NoPodReady"):                                         "Available is False: NoPodReady",
		"{phase: Failed, message: the lid is off}":                                       "phase is Failed: the lid is off",
		"{phase: Failed, message: no space is left, conditions: [" + full + "]}":         "phase is Failed: no space is left",
		"{job: {state: Error}, error: {message: too hot}}":                               "job.state is Error: too hot",
		conditions("Ready=True@1"):                                                       "its controller has not reported on generation 2 yet",
		"{observedGeneration: 1, conditions: [" + full + "]}":                            "its controller has not reported on generation 2 yet, and last said: DiskFull: no space is left",
	} {
		if got := judgePot(t, status).Message; got != want {
			t.Errorf("%s: got %q, want %q", status, got, want)
		}
	}
}

func TestALongMessageIsCutAfterItIsMasked(t *testing.T) {
	const secret = "correct horse battery staple 9"
	var masker mask.Masker
	masker.LearnPasswords(secret)
	health := judgePot(t, "{phase: Failed, message: "+strings.Repeat("é ", 320)+strings.Repeat(secret+" ", 50)+strings.Repeat("word ", 9000)+"}")
	if len(health.Message) > maxMessage {
		t.Errorf("a verdict has %d bytes", len(health.Message))
	}
	shown := health.Masked(&masker).Message
	if len(shown) > maxShownMessage || !strings.HasSuffix(shown, mask.Hidden+" …") {
		t.Errorf("a report shows %d bytes: %s", len(shown), shown)
	}
}
