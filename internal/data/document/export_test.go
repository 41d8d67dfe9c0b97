package document

// Encoded is YAML by the library alone.
func (n *Node) Encoded() []byte { return n.encoded() }
