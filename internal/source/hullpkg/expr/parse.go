package expr

import (
	"errors"
	"fmt"
	"strings"
)

// parser is a recursive descent parser for this grammar:
//
//	binary   = unary { operator unary }
//	unary    = "!" unary | pipeline
//	pipeline = ( call | operand ) { "|" call }
//	call     = name { operand } | name "(" [ binary { "," binary } ] ")" { step }
//	operand  = string | word | "(" binary ")" { step } | name "(" … ")" { step }
type parser struct {
	scanner
	nesting, terms int
}

// place is where a bare word is in an expression, which decides what it means.
type place uint8

const (
	atHead place = iota
	asArgument
	afterComparison
)

const comparisonPrecedence = 3

// precedence is 0 for anything but a binary operator.
func precedence(operator string) int {
	switch operator {
	case "||":
		return 1
	case "&&":
		return 2
	case "==", "!=", "<", "<=", ">", ">=":
		return comparisonPrecedence
	}
	return 0
}

func (p *parser) all() (term, error) {
	p.skipSpaces()
	if p.rest() == "" {
		return nil, errors.New("the expression is empty; write $${ for a literal ${")
	}
	root, err := p.binary(1, atHead)
	if err == nil && p.rest() != "" {
		return nil, p.unexpected()
	}
	return root, err
}

// binary reads operators of at least the given precedence.
func (p *parser) binary(least int, where place) (term, error) {
	left, err := p.unary(where)
	if err != nil {
		return nil, err
	}
	for {
		operator := p.peekOperator()
		level := precedence(operator)
		if level < least {
			return left, nil
		}
		if err := p.takeOperator(operator); err != nil {
			return nil, err
		}
		where = atHead
		if level == comparisonPrecedence {
			where = afterComparison
		}
		right, err := p.binary(level+1, where)
		if err != nil {
			return nil, err
		}
		if level == comparisonPrecedence {
			left = &comparison{operator, left, right}
		} else {
			left = &junction{stopAt: operator == "||", left: left, right: right}
		}
	}
}

func (p *parser) unary(where place) (term, error) {
	if p.nesting > maxNesting {
		return nil, fmt.Errorf("the expression nests deeper than the limit of %d levels", maxNesting)
	}
	p.nesting++
	defer func() { p.nesting-- }()

	if p.peekOperator() != "" {
		return nil, p.unexpected()
	}
	if p.take("!") {
		operand, err := p.unary(where)
		return negation{operand}, err
	}
	subject, err := p.head(where)
	for err == nil && p.seesPipe() {
		p.at++
		p.skipSpaces()
		subject, err = p.call(subject)
	}
	return subject, err
}

// seesPipe skips spaces and reports whether a | comes next, and not a ||.
func (p *parser) seesPipe() bool { return p.peekOperator() == "" && p.sees("|") }

// head reads the start of a pipeline, where a word with arguments is a call.
func (p *parser) head(where place) (term, error) {
	if p.seesSpacedCall() {
		return p.call()
	}
	return p.operand(where)
}

// seesSpacedCall reports whether a call in the form "f a b" comes next. It looks ahead on a copy of the scanner.
func (p *parser) seesSpacedCall() bool {
	ahead := p.scanner
	word := ahead.word()
	if word == "" || ahead.sees("(") {
		return false
	}
	if !ahead.seesOperand() {
		return false
	}
	return literalWord(word) == nil && !StartsWithRoot(word)
}

// seesLoneWord reports whether the next argument of f(a, b) is a single word. It looks ahead on a copy of the scanner.
func (p *parser) seesLoneWord() bool {
	ahead := p.scanner
	if word := ahead.word(); word == "" {
		return false
	}
	ahead.skipSpaces()
	return ahead.sees(",") || ahead.sees(")")
}

// call reads a function's name and its arguments, which follow those given.
func (p *parser) call(args ...term) (term, error) {
	if err := p.count(); err != nil {
		return nil, err
	}
	name := p.word()
	if name == "" {
		return nil, errors.New("a function's name must follow |")
	}
	if strings.HasSuffix(name, ",") {
		return nil, errors.New("unexpected comma; f(a, b) has no space before its parenthesis")
	}
	f := functions()[name]
	if f == nil {
		return nil, fmt.Errorf("unknown function %q%s", name, operatorHint(name))
	}
	commaForm := p.sees("(")
	read := p.spacedArguments
	if commaForm {
		read = p.commaArguments
	}
	args, err := read(args)
	if err != nil {
		return nil, err
	}
	if err := f.checkCount(len(args)); err != nil {
		return nil, fmt.Errorf("%s %w", name, err)
	}
	called := &invocation{name, f, args}
	if commaForm {
		return p.steps(called)
	}
	return called, nil
}

func (p *parser) spacedArguments(args []term) ([]term, error) {
	if !p.isBoundaryAt(p.at) {
		return nil, p.unexpected()
	}
	for p.seesOperand() {
		arg, err := p.operand(asArgument)
		if err != nil {
			return nil, err
		}
		args = append(args, arg)
	}
	return args, nil
}

func (p *parser) commaArguments(args []term) ([]term, error) {
	defer p.open(commasSeparate)()
	if p.take(")") {
		return args, nil
	}
	for {
		p.skipSpaces()
		arg, err := p.commaArgument()
		if err != nil {
			return nil, err
		}
		args = append(args, arg)
		if more := p.take(","); !more {
			return args, p.close()
		}
	}
}

// commaArgument reads a whole expression. A word on its own means what it would in the form "f a b".
func (p *parser) commaArgument() (term, error) {
	if p.seesLoneWord() {
		return p.operand(asArgument)
	}
	return p.binary(1, atHead)
}

// What a comma means inside a parenthesis.
const commasSeparate, commasAreText = true, false

// open steps over a parenthesis, and returns what restores the meaning of commas.
func (p *parser) open(commaForm bool) func() {
	outer := p.inCommaForm
	p.at++
	p.inCommaForm = commaForm
	return func() { p.inCommaForm = outer }
}

func (p *parser) close() error {
	if p.take(")") {
		return nil
	}
	if p.rest() == "" {
		return errors.New("a parenthesis is not closed")
	}
	return p.unexpected()
}

func (p *parser) operand(where place) (term, error) {
	if err := p.count(); err != nil {
		return nil, err
	}
	word := p.peekWord()
	beforeParenthesis := strings.HasPrefix(p.rest()[len(word):], "(")
	switch {
	case p.seesQuote():
		text, err := p.quoted()
		if err != nil {
			return nil, err
		}
		return p.ended(stringLiteral(text))
	case p.sees("!("):
		p.at++
		operand, err := p.operand(where)
		return negation{operand}, err
	case p.sees("("):
		inner, err := p.group()
		if err != nil {
			return nil, err
		}
		return p.steps(inner)
	case word == "":
		return nil, p.unexpected()
	case beforeParenthesis:
		return p.call()
	}
	meaning, err := bareWord(p.word(), where)
	if err != nil {
		return nil, err
	}
	return p.ended(meaning)
}

func (p *parser) group() (term, error) {
	defer p.open(commasAreText)()
	inner, err := p.binary(1, atHead)
	if err != nil {
		return nil, err
	}
	return inner, p.close()
}

// steps reads the path that may go on from a closing parenthesis.
func (p *parser) steps(from term) (term, error) {
	if !startsWithStep(p.rest()) {
		return p.ended(from)
	}
	parsed, err := parsePath("(…)", p.word())
	if err != nil {
		return nil, err
	}
	return p.ended(&resultPath{from, parsed})
}

// ended makes sure that nothing is stuck to the operand just read.
func (p *parser) ended(operand term) (term, error) {
	if !p.isBoundaryAt(p.at) {
		return nil, p.unexpected()
	}
	return operand, nil
}

// count notes one more term. Their number is limited, since a long chain is evaluated by recursion.
func (p *parser) count() error {
	p.terms++
	if p.terms > maxTerms {
		return fmt.Errorf("the expression is longer than the limit of %d terms", maxTerms)
	}
	return nil
}
