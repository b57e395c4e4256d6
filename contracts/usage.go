package contracts

// Tokens counts what a model call consumed.
type Tokens struct {
	Input      int `json:"input,omitempty"` // the whole prompt, cached parts included
	CacheRead  int `json:"cache_read,omitempty"`
	CacheWrite int `json:"cache_write,omitempty"`
	Output     int `json:"output,omitempty"` // reasoning included
}

// Prices are in US dollars per million tokens.
type Prices struct {
	Input      float64
	CacheRead  float64
	CacheWrite float64
	Output     float64
}
