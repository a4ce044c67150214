package dotnettest

import (
	"fmt"
	"html"
	"os"
	"path/filepath"
	"testing"
)

// project takes the folder of the client's source, and that of its build.
const project = `<Project Sdk="Microsoft.NET.Sdk">
  <Import Project="%[1]s/Directory.Build.props" />
  <PropertyGroup>
    <TargetFramework>netstandard2.1</TargetFramework>
    <OutputType>Exe</OutputType>
    <GenerateDependencyFile>false</GenerateDependencyFile>
    <GenerateDocumentationFile>true</GenerateDocumentationFile>
  </PropertyGroup>
  <ItemGroup>
    <Reference Include="%[2]s/Deemster.dll" />
    <Compile Include="%[1]s/tests/Runner/Check.cs" />
    <None Include="%[1]s/tests/Deemster.Tests.runtimeconfig.json" Link="Program.runtimeconfig.json" CopyToOutputDirectory="Always" />
  </ItemGroup>
</Project>`

// Compile builds a program from files by their names, and returns it for [Runtime.Launch]. It sees the library as a game does, and
// the tests' class Check. A warning fails the test.
func Compile(t testing.TB, files map[string][]byte) (program string) {
	t.Helper()
	program, err := TryCompile(t, files)
	must(t, err)
	return program
}

// TryCompile is [Compile] for files that may be wrong. Its error has what the compiler printed.
func TryCompile(t testing.TB, files map[string][]byte) (program string, err error) {
	t.Helper()
	dir := t.TempDir()
	for name, text := range files {
		must(t, os.WriteFile(filepath.Join(dir, name), text, 0o600))
	}
	text := fmt.Appendf(nil, project, html.EscapeString(filepath.Join(Root(t), "clients", "csharp")), html.EscapeString(Build(t)))
	must(t, os.WriteFile(filepath.Join(dir, "Program.csproj"), text, 0o600))
	out := filepath.Join(dir, "out")
	_, err = tool("with-dotnet", "dotnet", "build", "-v", "q", "-clp:NoSummary", "--artifacts-path", filepath.Join(dir, "artifacts"), "-o", out, dir)
	return filepath.Join(out, "Program.dll"), err
}
