package opt

func (j *Job) prove() bool { return false }
