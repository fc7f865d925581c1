package kafka

import "kafka-adapter/commands"

// Explain implements card.Explainer.
func (in *InputCard) Explain() (*commands.Explanation, error) {
	text, options := inputCommands(in.spec)
	return commands.Explain(text, commands.ConsumerSide, options)
}

// Explain implements card.Explainer.
func (out *OutputCard) Explain() (*commands.Explanation, error) {
	text, options := commandsOf(out.spec, out.spec.Override.Value)
	return commands.Explain(text, commands.ProducerSide, options)
}
