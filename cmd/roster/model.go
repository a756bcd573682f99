package main

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"strings"
	"sync/atomic"

	"github.com/spf13/cobra"

	"roster/mcpserver/service"
	"roster/search/meaning"
)

// modelDir is "" where there is no state folder.
func (s settings) modelDir() string {
	if s.runs.StateDir == "" {
		return ""
	}
	return filepath.Join(s.runs.StateDir, "model")
}

func (a *app) modelCommand() *cobra.Command {
	// withModel opens the service for a command that needs the model's folder.
	withModel := func(do func(ctx context.Context, svc *service.Service, dir string, args []string) error) func(*cobra.Command, []string) error {
		return func(command *cobra.Command, args []string) error {
			s, err := a.settings()
			if err != nil {
				return err
			}
			if s.modelDir() == "" {
				return errors.New("there is no home folder to keep a model in; name a folder with --state-dir")
			}
			svc, err := a.open(s)
			if err != nil {
				return err
			}
			defer svc.Close()
			ctx, stop := untilSignal(command.Context())
			defer stop()
			return do(ctx, svc, s.modelDir(), args)
		}
	}
	command := &cobra.Command{
		Use:   "model get|status|remove",
		Short: "Add search by meaning, with a small model that runs here",
		Long: `With a model, every search goes by meaning as well as by words, so that "can
blind people use our website" finds an accessibility expert. No query leaves this
machine.`,
		Args: withUsage(cobra.NoArgs),
		RunE: withModel(a.modelStatus),
	}
	command.AddCommand(&cobra.Command{
		Use:   "get [NAME|FOLDER]",
		Short: "Install the model, and embed the catalog",
		Long: `Download ` + meaning.DefaultModel + ` (91 MB) from Hugging Face, and
embed the catalog. NAME is another BERT sentence model there. FOLDER holds a copy
of one, for a machine with no network. If it is interrupted, run it again and it
goes on. It honours HF_ENDPOINT, HF_TOKEN and the proxy variables. With no
argument, a model that you chose earlier stays.`,
		Example: `  roster model get
  roster model get --catalog ~/src/agents
  roster model get /media/usb/all-MiniLM-L6-v2`,
		Args: withUsage(cobra.MaximumNArgs(1)),
		RunE: withModel(a.getModel),
	}, &cobra.Command{
		Use:   "status",
		Short: "Check the model, and say how much of the catalog is embedded",
		Args:  noArguments,
		RunE:  withModel(a.modelStatus),
	}, &cobra.Command{
		Use:   "remove",
		Short: "Delete the model and its vectors",
		Args:  noArguments,
		RunE:  withModel(a.removeModel),
	})
	return command
}

func (a *app) getModel(ctx context.Context, svc *service.Service, dir string, args []string) error {
	from := strings.Join(args, "")
	// Embedding another catalog must not replace a model that was chosen.
	if have, err := meaning.Status(dir); from != "" || err != nil || have.Name == meaning.DefaultModel {
		var info meaning.Info
		err := a.withProgress(ctx, "Getting the model", func(progress func(float64)) (err error) {
			info, err = meaning.Get(ctx, dir, from, func(done, total int64) { progress(float64(done) / float64(max(total, 1))) })
			return err
		})
		if err != nil {
			return err
		}
		a.sayf("Installed %s.", info.Name)
	}
	var embedded int
	err := a.withProgress(ctx, "Embedding the catalog", func(progress func(float64)) (err error) {
		embedded, err = svc.Embed(ctx, progress)
		return err
	})
	if err != nil {
		return err
	}
	a.sayf("Embedded %s. Search now goes by meaning too, in running servers as well.", countOf(embedded, "new text"))
	return a.modelStatus(ctx, svc, dir, nil)
}

// withProgress shows a bar while work goes on. work reports a share, from 0 to 1.
func (a *app) withProgress(ctx context.Context, what string, work func(progress func(share float64)) error) error {
	const barColumns = 25
	var percent atomic.Int32
	status := a.showStatus(func() string {
		done := int(percent.Load())
		if !isTerminal(a.stderr) {
			return what + "…"
		}
		return fmt.Sprintf("%s [%-*s] %d%%", what, barColumns, strings.Repeat("=", done*barColumns/100), done)
	})
	err := work(func(share float64) { percent.Store(int32(100 * min(share, 1))) })
	status.end()
	if err != nil && ctx.Err() != nil {
		return errors.New("interrupted; run the same command again, and it goes on from here")
	}
	return err
}

const noModel = "No model is installed, so search goes by words. 'roster model get' adds search by meaning."

func (a *app) modelStatus(_ context.Context, svc *service.Service, dir string, _ []string) error {
	status, err := svc.ModelStatus()
	if errors.Is(err, meaning.ErrNoModel) {
		a.sayf(noModel)
		return nil
	} else if err != nil {
		return err
	}
	a.sayf("  model     %s, %d MB, run by %s code", status.Name, (status.Bytes+500_000)/1_000_000, status.Kernels)
	if status.Revision != "" {
		a.sayf("  revision  %s", status.Revision)
	}
	a.sayf("  folder    %s", dir)
	a.sayf("  embedded  %d of %d agents and skills", status.Embedded, status.Entries)
	if !status.HasPhrasebook {
		a.sayf("            and not yet the phrasebook")
	}
	if status.Embedded < status.Entries || !status.HasPhrasebook {
		a.sayf("A running server embeds the rest, and so does 'roster model get', with the same --catalog if you gave one.")
	}
	return nil
}

func (a *app) removeModel(_ context.Context, _ *service.Service, dir string, _ []string) error {
	switch err := meaning.Remove(dir); {
	case errors.Is(err, meaning.ErrNoModel):
		a.sayf("No model is installed.")
	case err != nil:
		return fmt.Errorf("removing the model, which a running server may hold open: %w", err)
	default:
		a.sayf("Removed the model and its vectors. Search goes by words.")
	}
	return nil
}

// modelFinding is doctor's line. A faulty model is no failure: search goes by words.
func modelFinding(svc *service.Service) finding {
	status, err := svc.ModelStatus()
	switch {
	case errors.Is(err, meaning.ErrNoModel):
		return finding{level: levelNote, text: "by words; 'roster model get' adds search by meaning"}
	case err != nil:
		return finding{level: levelWarn, text: err.Error()}
	}
	return finding{level: levelOK, text: fmt.Sprintf("by words and meaning, with %s; %d of %d agents and skills are embedded", status.Name, status.Embedded, status.Entries)}
}
