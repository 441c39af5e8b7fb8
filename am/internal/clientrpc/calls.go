package clientrpc

import (
	"cmp"
	"fmt"
	"log/slog"

	"google.golang.org/protobuf/proto"

	"github.com/bobbin-mr/bobbin/am/internal/jobstatus"
	"github.com/bobbin-mr/bobbin/am/internal/sched"
	pb "github.com/bobbin-mr/bobbin/hadoopproto"
	"github.com/bobbin-mr/bobbin/internal/hadoop/ids"
)

const (
	maxEvents = 100_000
	// maxReportBytes keeps a list of tasks under the 128 MiB that clients accept. Tasks past it have no counters.
	maxReportBytes = 32 << 20
)

func (s *Service) job(id *pb.JobIdProto) (jobstatus.Job, error) {
	job := s.status().Job()
	asked := jobID(id)
	if asked != job.ID && asked != job.ID.Session() {
		return job, fmt.Errorf("this is the ApplicationMaster of %s, not of %s", job.ID, asked)
	}
	job.ID = asked
	return job, nil
}

func (s *Service) attempt(id *pb.TaskAttemptIdProto) (jobstatus.Attempt, error) {
	a, found := s.status().Attempt(attemptID(id))
	if !found {
		return a, fmt.Errorf("%s has not been started by this ApplicationMaster", attemptID(id))
	}
	return a, nil
}

func (s *Service) jobReport(_ string, r *pb.GetJobReportRequestProto) (proto.Message, error) {
	reported := s.reported.Load()
	job, err := s.job(r.JobId)
	if !reported {
		job.State = jobstatus.Running
	}
	report := jobReport(job)
	report.JobFile, report.JobPriority = &s.JobFile, &pb.PriorityProto{Priority: new(int32(s.Priority))}
	return &pb.GetJobReportResponseProto{JobReport: report}, err
}

func (s *Service) counters(_ string, r *pb.GetCountersRequestProto) (proto.Message, error) {
	_, err := s.job(r.JobId)
	return &pb.GetCountersResponseProto{Counters: countersProto(s.status().Counters())}, err
}

func (s *Service) taskReport(_ string, r *pb.GetTaskReportRequestProto) (proto.Message, error) {
	t, found := s.status().Task(taskID(r.TaskId))
	if !found {
		return nil, fmt.Errorf("the job has no %s", taskID(r.TaskId))
	}
	return &pb.GetTaskReportResponseProto{TaskReport: taskReport(t, true)}, nil
}

func (s *Service) taskReports(_ string, r *pb.GetTaskReportsRequestProto) (proto.Message, error) {
	if _, err := s.job(r.JobId); err != nil {
		return nil, err
	}
	s.reporting.Lock() // Such a list can be large, so only one is made at a time.
	defer s.reporting.Unlock()
	// Encoded reports take a tenth of the memory, and go out as they are.
	var encoded []byte
	for t := range s.status().Tasks(kindOf(r.GetTaskType())) {
		one := &pb.GetTaskReportsResponseProto{TaskReports: []*pb.TaskReportProto{taskReport(t, len(encoded) < maxReportBytes)}}
		var err error
		if encoded, err = (proto.MarshalOptions{}).MarshalAppend(encoded, one); err != nil {
			return nil, err
		}
	}
	reply := &pb.GetTaskReportsResponseProto{}
	reply.ProtoReflect().SetUnknown(encoded)
	return reply, nil
}

func (s *Service) attemptReport(_ string, r *pb.GetTaskAttemptReportRequestProto) (proto.Message, error) {
	a, err := s.attempt(r.TaskAttemptId)
	if err != nil {
		return nil, err
	}
	return &pb.GetTaskAttemptReportResponseProto{TaskAttemptReport: attemptReport(a)}, nil
}

func (s *Service) events(_ string, r *pb.GetTaskAttemptCompletionEventsRequestProto) (proto.Message, error) {
	_, err := s.job(r.JobId)
	reply, from := &pb.GetTaskAttemptCompletionEventsResponseProto{}, max(int(r.GetFromEventId()), 0)
	for i, a := range s.status().Ended(from, min(int(r.GetMaxEvents()), maxEvents)) {
		reply.CompletionEvents = append(reply.CompletionEvents, completionEvent(a, from+i))
	}
	return reply, err
}

func (s *Service) diagnostics(_ string, r *pb.GetDiagnosticsRequestProto) (proto.Message, error) {
	a, err := s.attempt(r.TaskAttemptId)
	reply := &pb.GetDiagnosticsResponseProto{}
	if a.Error != "" {
		reply.Diagnostics = []string{a.Error}
	}
	return reply, err
}

func (s *Service) killJob(user string, r *pb.KillJobRequestProto) (proto.Message, error) {
	if _, err := s.job(r.JobId); err != nil {
		return nil, err
	}
	slog.Info("asked to kill the job", "user", user)
	s.Step(sched.Stop{Outcome: sched.Killed, Reason: "killed by " + cmp.Or(user, "a client")})
	return &pb.KillJobResponseProto{}, nil
}

func (s *Service) killAttempt(user string, r *pb.KillTaskAttemptRequestProto) (proto.Message, error) {
	return &pb.KillTaskAttemptResponseProto{}, s.stopAttempt(user, r.TaskAttemptId, sched.Killed)
}

func (s *Service) failAttempt(user string, r *pb.FailTaskAttemptRequestProto) (proto.Message, error) {
	return &pb.FailTaskAttemptResponseProto{}, s.stopAttempt(user, r.TaskAttemptId, sched.Failed)
}

func (s *Service) stopAttempt(user string, id *pb.TaskAttemptIdProto, outcome sched.Outcome) error {
	a, err := s.attempt(id)
	if err != nil {
		return err
	}
	s.Step(sched.StopAttempt{Attempt: a.ID, Outcome: outcome, Reason: fmt.Sprintf("%s by %s", outcome, cmp.Or(user, "a client"))})
	// The client would print "Killed task" of an attempt that had succeeded.
	if a, _ = s.status().Attempt(a.ID); a.State == jobstatus.Succeeded {
		return fmt.Errorf("%s has succeeded already", a.ID)
	}
	return nil
}

func kindOf(t pb.TaskTypeProto) ids.Kind {
	if t == pb.TaskTypeProto_REDUCE {
		return ids.Reduce
	}
	return ids.Map
}
