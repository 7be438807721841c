package gardenlet

import "context"

// Connection is what is known of one cluster.
type Connection struct {
	// Cluster is garden or seed.
	Cluster string `json:"cluster"`
	Ready   bool   `json:"ready"`
	// Problem says why it is not ready.
	Problem           string `json:"problem,omitempty"`
	Server            string `json:"server,omitempty"`
	User              string `json:"user,omitempty"`
	Identity          string `json:"identity,omitempty"`
	KubernetesVersion string `json:"kubernetesVersion,omitempty"`
}

// Check tries each cluster. If one is not ready, it returns both the connections and an error.
func (j *Job) Check(ctx context.Context) ([]Connection, error) {
	found, err := j.job.Check(ctx)
	connections := make([]Connection, len(found))
	for i, c := range found {
		connections[i] = Connection{
			Cluster: string(c.Side), Ready: c.Err == nil,
			Server: j.redact(c.Server), User: c.User, Identity: c.Identity, KubernetesVersion: c.KubernetesVersion,
		}
		if c.Err != nil {
			connections[i].Problem = j.redact(c.Err.Error())
		}
	}
	return connections, err
}
