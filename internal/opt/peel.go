package opt

func (j *Job) peel() bool { return false }
