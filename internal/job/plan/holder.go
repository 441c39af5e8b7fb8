package plan

// A Holder is embedded in the job API's Job. It adds no exported method there, so only bobbin's own packages reach the plan.
type Holder struct{ job *Job }

// Hold returns a Holder of job.
func Hold(job *Job) Holder { return Holder{job} }

func (h Holder) held() *Job { return h.job }

// Of returns the plan of a value that embeds a Holder.
func Of(holder interface{ held() *Job }) *Job { return holder.held() }
