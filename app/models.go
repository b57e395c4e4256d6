package halter

// ModelInfo is what is known of a model. What is unknown is nil.
type ModelInfo struct {
	// ID is PROVIDER/NAME.
	ID            string `json:"id"`
	ContextWindow *int   `json:"context_window"`
	// InputPrice and OutputPrice are in US dollars per million tokens.
	InputPrice  *float64 `json:"input_price"`
	OutputPrice *float64 `json:"output_price"`
	// Default marks the model that is taken when only its provider's key is set.
	Default bool `json:"default"`
	// Ready means that the provider has an address, and a key if it needs one.
	Ready bool `json:"ready"`
	// KeyEnv is the variable that holds the provider's key.
	KeyEnv string `json:"key_env,omitempty"`
}

// Models lists the models of the built-in catalogue and of the options, by id.
// A model that is not listed can be used all the same.
func (rt *Runtime) Models() []ModelInfo {
	var models []ModelInfo
	for _, m := range rt.hosts.Gateway.Catalogue() {
		info := ModelInfo{ID: m.ID, Default: m.Default, Ready: m.Ready, KeyEnv: m.KeyEnv}
		if m.Window > 0 {
			info.ContextWindow = new(m.Window)
		}
		if m.Prices != nil {
			info.InputPrice, info.OutputPrice = new(m.Prices.Input), new(m.Prices.Output)
		}
		models = append(models, info)
	}
	return models
}
