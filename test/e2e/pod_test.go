package e2e

import (
	"debug/elf"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
)

// podFiles is the file system of a pod that runs the job: the binary, what a test adds, and nowhere to write.
type podFiles struct {
	t             *testing.T
	root, program string
	// confined runs see only these files, under another user ID. That takes root and a static binary. Other runs see them
	// below root, as the tests' own user.
	confined bool
}

func newPodFiles(t *testing.T) *podFiles {
	t.Helper()
	program := filepath.Join(t.TempDir(), "landscaper-gardenlet")
	if os.Link(binary, program) != nil {
		must(t, exec.Command("cp", binary, program).Run())
	}
	return podFilesIn(t, filepath.Dir(program), "/landscaper-gardenlet")
}

// podFilesIn takes a folder that holds the program.
func podFilesIn(t *testing.T, root, program string) *podFiles {
	t.Helper()
	p := &podFiles{t: t, root: root, program: program, confined: os.Geteuid() == 0 && isStatic(filepath.Join(root, program))}
	p.add("/dev/termination-log", nil)
	must(t, os.Chmod(filepath.Join(p.root, "dev/termination-log"), 0o666))
	return p
}

func isStatic(program string) bool {
	file, err := elf.Open(program)
	if err != nil {
		return false
	}
	defer file.Close()
	return file.Section(".interp") == nil
}

func (p *podFiles) add(path string, content []byte) {
	p.t.Helper()
	path = filepath.Join(p.root, path)
	must(p.t, os.MkdirAll(filepath.Dir(path), 0o755))
	must(p.t, os.WriteFile(path, content, 0o444))
}

func (p *podFiles) terminationMessage() string {
	p.t.Helper()
	message, err := os.ReadFile(filepath.Join(p.root, "dev/termination-log"))
	must(p.t, err)
	return string(message)
}

// run runs the job with this environment alone. Paths in it and in the job's arguments start with p.root.
func (p *podFiles) run(j *job, uid, gid uint32, environment ...string) result {
	p.t.Helper()
	p.chmodFolders(0o555)
	defer p.chmodFolders(0o755)
	j.Path, j.Env, j.Dir = filepath.Join(p.root, p.program), environment, p.root
	if p.confined {
		for _, texts := range [][]string{j.Args, j.Env} {
			for i := range texts {
				texts[i] = strings.ReplaceAll(texts[i], p.root, "")
			}
		}
		j.Path, j.Dir = p.program, "/"
		j.SysProcAttr.Chroot, j.SysProcAttr.Credential = p.root, &syscall.Credential{Uid: uid, Gid: gid}
	} else {
		j.Env = append(j.Env, "TMPDIR="+filepath.Join(p.root, "tmp"))
		j.Args = append(j.Args, "--termination-log", filepath.Join(p.root, "dev/termination-log"))
	}
	return j.run()
}

// chmodFolders spares those that anyone may write in.
func (p *podFiles) chmodFolders(mode fs.FileMode) {
	must(p.t, filepath.Walk(p.root, func(path string, info fs.FileInfo, err error) error {
		if err != nil || !info.IsDir() || info.Mode().Perm() == 0o777 && path != p.root {
			return err
		}
		return os.Chmod(path, mode)
	}))
}

// shellCommands returns the commands in a guide's sh blocks, each on one line.
func shellCommands(t *testing.T, guide string) []string {
	t.Helper()
	text, err := os.ReadFile(filepath.Join("../../docs", guide))
	must(t, err)
	var commands []string
	for _, block := range strings.Split(strings.ReplaceAll(string(text), "\\\n", ""), "```sh\n")[1:] {
		block, _, _ = strings.Cut(block, "\n```")
		commands = append(commands, strings.Split(block, "\n")...)
	}
	return commands
}
