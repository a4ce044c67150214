package csharp_test

import (
	"crypto/sha256"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

var updateMeta = flag.Bool("update-meta", false, "write the Unity package's .meta files, and delete those that are left over")

const unityPackage = "Deemster"

// metaFor makes an asset's GUID from its path, so that it is the same wherever it is generated. Unity adds the importer's defaults.
func metaFor(path string, folder bool) string {
	digest := sha256.Sum256([]byte("com.deemster.client/" + path))
	meta := fmt.Sprintf("fileFormatVersion: 2\nguid: %x\n", digest[:16])
	if folder {
		meta += "folderAsset: yes\n"
	}
	return meta
}

// Unity cannot write into a package that came from git, and passes over each file that has no .meta.
func TestEachAssetOfTheUnityPackageHasItsMeta(t *testing.T) {
	wanted := map[string]string{}
	err := fs.WalkDir(os.DirFS(unityPackage), ".", func(path string, entry fs.DirEntry, err error) error {
		if err != nil || path == "." {
			return err
		}
		hidden := strings.HasPrefix(entry.Name(), ".") || strings.HasSuffix(entry.Name(), "~")
		switch {
		case hidden && entry.IsDir():
			return fs.SkipDir
		case strings.HasSuffix(path, ".meta"):
			wanted[path] += "" // it stays empty unless its asset is there
		case !hidden:
			wanted[path+".meta"] = metaFor(path, entry.IsDir())
		}
		return nil
	})
	if err != nil || wanted["Runtime/Deemster.asmdef.meta"] == "" {
		t.Fatalf("the package was not found: %v", err)
	}
	for path, want := range wanted {
		file := filepath.Join(unityPackage, path)
		got, _ := os.ReadFile(file) // one that is missing differs
		switch {
		case want != "" && string(got) == want:
		case !*updateMeta:
			t.Errorf("%s is missing, wrong or left over; run: make format-csharp", file)
		case want == "":
			err = errors.Join(err, os.Remove(file))
		default:
			err = errors.Join(err, os.WriteFile(file, []byte(want), 0o600))
		}
	}
	if err != nil {
		t.Error(err)
	}
}

func TestTheUnityPackageHasTheReleasesVersionAndLicence(t *testing.T) {
	read := func(file string) []byte {
		text, err := os.ReadFile(file)
		if err != nil {
			t.Fatal(err)
		}
		return text
	}
	var unity, release struct{ Version string }
	err := errors.Join(json.Unmarshal(read(unityPackage+"/package.json"), &unity), json.Unmarshal(read("../js/package.json"), &release))
	if err != nil || unity != release {
		t.Errorf("the package has the version %q and the release %q: %v", unity.Version, release.Version, err)
	}
	if string(read(unityPackage+"/LICENSE.md")) != string(read("../../LICENSE")) {
		t.Error("LICENSE.md is not a copy of LICENSE")
	}
}
