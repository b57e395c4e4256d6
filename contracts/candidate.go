package contracts

import "encoding/json"

// CandidateRequest asks a model for a program. Its prompt stands alone, without the transcript.
type CandidateRequest struct {
	Task string `json:"task"`
	// Feedback, if any, is what came of the last reply, and Program was in that reply.
	Feedback string `json:"feedback,omitempty"`
	Program  string `json:"program,omitempty"`
}

// ExecuteTool is the tool with which a loop program has a Candidate run. Its result is an Execution.
const ExecuteTool = "execute_candidate"

// Candidate is a program that a model wrote.
type Candidate struct {
	Language string `json:"language"` // "zio", "python" or "shell"
	Source   string `json:"source"`
}

// Execution is what came of running a candidate. The host computes its Status.
type Execution struct {
	Status CallStatus      `json:"status"`
	Error  string          `json:"error"`
	Output string          `json:"output"`
	Result json.RawMessage `json:"result"`
}
