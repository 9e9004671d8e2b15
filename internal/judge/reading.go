package judge

// Reading is what one query has said of a metric by which the operator has canaries judged.
type Reading struct {
	// Metric is the operator's name for it.
	Metric string
	// Value is worded for people. Of several series, it is that of the worst. It is "" if there is no data.
	Value string
	// Breach says which limit the value is beyond, as in "above its max of 0.05". It is "" for none.
	Breach string
	// Unanswered says why there is no answer to go by, or is "". Every caller may see it.
	Unanswered string
}
