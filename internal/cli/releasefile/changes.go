package releasefile

import (
	"errors"
	"fmt"
	"maps"
	"slices"

	"go.yaml.in/yaml/v3"

	"github.com/podsvc/podsvc/internal/app/spec"
	"github.com/podsvc/podsvc/internal/yamlfile"
)

// File is a release file. Name is for messages.
type File struct {
	Name string
	Data []byte
}

// ReadAll reads the files of one release, each over those before it. If hasBase, or if they name a base,
// they are changes to a release that only podsvc has, so what they remove is kept for podsvc to remove.
func ReadAll(files []File, hasBase bool) (r *Request, err error) {
	add := (*Request).addChanges
	if r = New(); !hasBase && !nameBase(files) && len(files) > 0 {
		if r, err = Read(files[0].Name, files[0].Data); err != nil {
			return nil, err
		}
		files, add = files[1:], (*Request).Merge
	}
	for _, file := range files {
		if err := add(r, file.Name, file.Data); err != nil {
			return nil, err
		}
	}
	return r, nil
}

// nameBase reports whether the last file that has the field base gives it a value. Reading the files will find their errors.
func nameBase(files []File) bool {
	for _, file := range slices.Backward(files) {
		root, _ := yamlfile.Parse(file.Name, file.Data)
		if root == nil || root.Kind != yaml.MappingNode {
			continue
		}
		c := &converter{file: file.Name}
		entries, _ := c.entries(root, 0)
		if i := slices.IndexFunc(entries, func(e entry) bool { return e.key.Value == "base" }); i >= 0 {
			base, _ := c.value(entries[i].value, path{"base"}, &origin{})
			return base != nil
		}
	}
	return false
}

// removal is the JSON that removes something from a base. To spec.MergeRelease it is a value like any other, so it outlasts a merge.
type removal string

const (
	fieldRemoval   removal = "null"
	processRemoval removal = `{"remove":true}`
)

func (r removal) MarshalJSON() ([]byte, error) { return []byte(r), nil }

// addChanges is Merge for a release with a base.
func (r *Request) addChanges(name string, data []byte) error {
	later, err := (&converter{file: name, nullRemoves: true}).read(data)
	if err != nil {
		return err
	}
	if err := markRemovals(nil, r.fields, later.fields); err != nil {
		return later.placed(err)
	}
	return r.overlay(later)
}

// markRemovals puts a removal for each null and each removed process of later. The error is spec.Invalid.
func markRemovals(at path, earlier, later map[string]any) error {
	isProcess, isProbe := slices.Equal(at, path{"processes"}), len(at) > 0 && at[len(at)-1] == "healthcheck"
	for _, key := range slices.Sorted(maps.Keys(later)) {
		field := append(slices.Clip(at), key)
		fields, isMap := later[key].(map[string]any)
		_, wasRemoved := earlier[key].(removal)
		switch {
		case isProcess && removesProcess(later[key]):
			later[key] = processRemoval
		case later[key] == nil && !isProcess:
			later[key] = fieldRemoval
		case wasRemoved && (isProcess || isMap && !isProbe):
			return spec.Invalid{{Field: field.String(), Message: removedAndChanged}}
		case isMap:
			earlierFields, _ := earlier[key].(map[string]any)
			if err := markRemovals(field, earlierFields, fields); err != nil {
				return err
			}
		}
	}
	return nil
}

// One request cannot say both, and what the base has there would come back.
const removedAndChanged = "cannot be both removed from the base and changed; remove its fields one by one"

func removesProcess(process any) bool {
	with := func(process any) map[string]any { return map[string]any{"processes": map[string]any{"a": process}} }
	merged, _ := spec.MergeRelease(with(nil), with(process)) // The real merge will find what is wrong.
	left, _ := merged["processes"].(map[string]any)
	return len(left) == 0
}

// placed gives an error about one of the request's fields the place of that.
func (r *Request) placed(err error) error {
	if wrong, isInvalid := errors.AsType[spec.Invalid](err); isInvalid {
		return fmt.Errorf("%s: %s %s", r.Place(wrong[0].Field), wrong[0].Field, wrong[0].Message)
	}
	return err
}
