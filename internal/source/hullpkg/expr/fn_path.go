package expr

import "strings"

func pathFunctions() []function {
	var family []function
	for name := range strings.FieldsSeq("base dir ext clean isAbs osBase osDir osExt osClean osIsAbs") {
		family = append(family, function{names: name, takes: "text", run: viaSprig(name)})
	}
	return family
}
