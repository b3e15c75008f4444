#pragma once

#include "models/spark/executors.hpp"
#include "models/spark/part.hpp"

namespace spotsim::spark {

enum class LossScope : bool { kExecutor, kHost };
enum class RunningStages : bool { kIncluded, kSpared };

// Executors and hosts that die, and what the driver does when it finds out.
class Losses : Part {
 public:
  using Part::Part;

  // The driver learns of these late.
  void lose_host(HostId host, HostLoss loss);
  void kill_executor(ExecutorId executor);
  // It knows of these at once.
  void release_host(HostId host);
  void release_executors(HostId host);  // The host stays up.
  void dismiss(ExecutorId executor);

  void forget_outputs(ExecutorId executor, LossScope scope,
                      RunningStages running = RunningStages::kIncluded);

 private:
  void end_process(ExecutorId executor);
  void end_host(HostId id, HostLoss loss = {});
  Millis expiry(Millis timeout, Millis heartbeats, Millis checks);
  Millis heartbeat_expiry();
  void lose_pods(HostId host, HostLoss loss);
  void notice_disconnection(HostId host);
  void expire_pods(HostId host);
  void notice_removed_pods(HostId id);
  void notice_lost_worker(HostId host);
  void notice_silence(HostId host);
  void notice_crash(ExecutorId executor);
  LossScope reported_scope() const;
  void deregister_host(HostId host, CountsAsFailure counts, LossScope known);
  void deregister(ExecutorId executor, CountsAsFailure counts);
  void offer_again();
  void fail_tasks(ExecutorId executor, CountsAsFailure counts);
  void resubmit_finished_tasks(ExecutorId executor);
};

}  // namespace spotsim::spark
