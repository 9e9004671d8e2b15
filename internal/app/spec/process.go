package spec

import (
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation"
)

// maxExecString is the longest argument or NAME=value that Linux passes to a
// program: MAX_ARG_STRLEN with 4 KiB pages, less the closing NUL.
const maxExecString = 128<<10 - 1

// readEnvs accepts the names that every supported Kubernetes does and that can
// be a Secret's key.
func readEnvs(o *object) map[string]string {
	return readMap(o, func(name string, entry value) string {
		checkEnvName(name, entry)
		return readExecString(entry, maxExecString-len(name)-len("="))
	})
}

func checkEnvName(name string, at value) {
	if len(validation.IsEnvVarName(name)) > 0 || len(validation.IsConfigMapKey(name)) > 0 {
		at.fail("is not a valid name: write at most 253 letters, digits, underscores, hyphens and dots, " +
			"and do not start with a digit or two dots")
	}
}

func readEnvSources(v value) []EnvSource {
	return readObjects(v, "a secret or a config_map", func(o *object) EnvSource {
		source := EnvSource{Secret: readObjectName(o.get("secret")), ConfigMap: readObjectName(o.get("config_map"))}
		if (source.Secret == "") == (source.ConfigMap == "") {
			o.fail("must have exactly one of secret and config_map")
		}
		return source
	})
}

// EnvKey returns a variable's usual key in the env Secret: its name in lower case with hyphens for underscores, as Deis has it.
func EnvKey(name string) string { return strings.ReplaceAll(strings.ToLower(name), "_", "-") }

// readSharedEnvKeys returns false if no names share a key, since the field then changes nothing.
func readSharedEnvKeys(o *object, envs map[string]string) (shared bool) {
	if !o.get("shared_env_keys").boolean(false) {
		return false
	}
	first := map[string]string{}
	for _, name := range slices.Sorted(maps.Keys(envs)) {
		other, taken := first[EnvKey(name)]
		shared = shared || taken
		if !taken {
			first[EnvKey(name)] = name
		} else if envs[other] != envs[name] {
			o.member("envs").object().member(name).fail("shares its key with %s under shared_env_keys, so it must have the same value", shownKey(other))
		}
	}
	return shared
}

// readArguments reads a command line, or part of one.
func readArguments(v value) []string {
	return readList(v, `a list of strings such as ["sh", "-c", "exec ./server"]`, func(item value) string {
		if item.isNull() {
			item.fail("must be a string, not null")
		}
		return readExecString(item, maxExecString)
	})
}

// readCommand is readArguments for a list that starts with the program.
func readCommand(v value) []string {
	command := readArguments(v)
	if len(command) > 0 && command[0] == "" {
		v.report.add(v.path+"[0]", "must name a program")
	}
	return command
}

// readHook reads a lifecycle hook's script, or "" if there is none.
func readHook(v value) string {
	if v.absent() {
		return ""
	}
	return readExecString(v, maxExecString)
}

func readExecString(v value, limit int) string {
	text := v.text()
	if strings.ContainsRune(text, 0) {
		v.fail("must not hold a NUL character, which Linux cannot pass to a program")
	} else if len(text) > limit {
		v.fail("must be at most %d bytes, the most that Linux can pass to a program", limit)
	}
	return text
}
