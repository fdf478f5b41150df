package forecast

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/troupe/troupe/internal/store/config"
	"github.com/troupe/troupe/internal/store/identity"
	"github.com/troupe/troupe/internal/store/runfolder"
)

// checkReturn returns an error if a site that comes back to its federation would replace what
// its folder says it has trained on. Its file's rows may change until it has finished.
func (s *site) checkReturn() error {
	if s.about.Run != s.charter.Run {
		return nil
	}
	stored, err := identity.Examine(s.dir)
	if err != nil {
		return err
	}
	text, files, err := s.record()
	if err != nil {
		return err
	}
	delete(files, runfolder.Site)
	asked, err := config.Parse(runfolder.Config, text)
	if err != nil {
		return err
	}
	now := identity.Of(asked, files)
	differences := slices.DeleteFunc(now.SettingsSince(stored.Present), func(d identity.Difference) bool {
		former, found := stored.Config.FormerDefault(d.Key)
		return found && now.Settings[d.Key] == former
	})
	if _, err := os.Stat(filepath.Join(s.dir, runfolder.Results)); err == nil && len(differences) == 0 {
		differences = now.InputsSince(stored.Present)
	}
	if len(differences) > 0 {
		return fmt.Errorf("%s holds this site with other settings or rows: %s. Undo that, or choose another --out", s.dir, identity.Describe(differences))
	}
	return nil
}
