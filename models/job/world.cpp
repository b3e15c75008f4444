#include "models/job/world.hpp"

#include <algorithm>
#include <functional>

#include "models/job/auditor.hpp"
#include "models/job/sharing/all_purpose_cluster.hpp"
#include "models/job/sharing/node_pools.hpp"
#include "models/job/sharing/yarn_cluster.hpp"
#include "models/spark/recordings.hpp"

namespace spotsim::job {

using namespace sim::literals;

// What one application does reaches a tenant at most so much too late. Kubernetes itself takes
// about as long to try a pending pod again, or to consolidate a node.
constexpr Millis kLongestLead = 15 * kSecond;
// So few clusters are advanced sooner than they are put to rest and woken.
constexpr std::size_t kMostClustersKeptAwake = 12;

World::World(const Model& model)
    : model_(model), cloud_(model.cloud, agenda_), spare_runs_(model.jobs.size()) {
  for (const JobSpec& job : model.jobs) {
    std::vector<JobSpec>& others = other_kinds_.emplace_back();
    for (std::size_t kind = 1; kind < job.kinds(); ++kind) others.push_back(job.with_only(kind));
  }
  for (const fleet::PoolSpec& pool : model.cloud.pools) {
    pools_.emplace_back(pool, static_cast<int>(pools_.size()), cloud_);
  }
  for (const SharedClusterSpec& spec : model.shared_clusters) {
    if (!spec.manager) {
      shared_.push_back(std::make_unique<AllPurposeCluster>(spec, *this));
    } else if (spec.manager->has_node_pools()) {
      shared_.push_back(std::make_unique<NodePools>(spec, cloud_, random_key_));
    } else {
      shared_.push_back(std::make_unique<YarnCluster>(spec, cloud_, pools_, random_key_));
    }
  }
}

World::~World() = default;

Outcome World::simulate(std::uint64_t seed, std::uint64_t run, Recorders recorders) {
  Outcome outcome;
  const auto keep = [&outcome, this](int /*job*/, std::uint64_t /*occurrence*/,
                                     const Outcome& end) {
    outcome = end;
    stop();
  };
  // A reclaim that comes after the run is given up may be announced before.
  begin(seed, run, model_.jobs.front().give_up_after + kHour, keep, recorders);
  submit(0, 0, {});
  this->run();
  for (const fleet::Pool& pool : pools_) outcome.nodes.bill += pool.account().bill;
  return outcome;
}

void World::begin(std::uint64_t seed, std::uint64_t run, Millis horizon, Listener listener,
                  Recorders recorders) {
  seed_ = seed;
  run_ = run;
  random_key_ = sim::Key(seed) / run;
  work_ = run / model_.runs_with_the_same_work;
  listener_ = std::move(listener);
  recorders_ = recorders;
  if (recorders.recordings != nullptr) recorders.recordings->begin_run(seed, work_);
  stopped_ = false;
  agenda_.reset();
  roster_.forget_old_alarms();
  const Millis time_of_day = model_.time_of_day.value_or((random_key_ / "hour"_name).below(kDay));
  cloud_.reset({random_key_ / "market"_name, time_of_day, horizon}, recorders.nodes);
  for (fleet::Pool& pool : pools_) pool.reset(random_key_);
  for (const auto& cluster : shared_) cluster->reset();
}

void World::submit(int job, std::uint64_t occurrence, Timing timing) {
  const std::size_t kind = model_.jobs[job].kind_of(seed_, run_, occurrence);
  const JobSpec& spec = kind == 0 ? model_.jobs[job] : other_kinds_[job][kind - 1];
  std::vector<JobRun*>& spare = spare_runs_[job];
  auto found = std::ranges::find(spare, &spec, &JobRun::spec);
  if (found == spare.end())
    found =
        spare.insert(found, runs_.emplace_back(std::make_unique<JobRun>(spec, job, *this)).get());
  JobRun* const run = *found;
  spare.erase(found);
  run->submit(occurrence, timing);
}

// Few draws would cover the sizes unevenly, so those that are shared step by the golden ratio.
double World::size_score(sim::Name job, std::uint64_t occurrence) const {
  constexpr std::uint64_t kGoldenStep = 0x9E3779B97F4A7C15;
  if (model_.runs_with_the_same_work == 1)
    return (work_key() / job / occurrence / "size"_name).normal();
  const std::uint64_t place = (sim::Key(seed_) / job / occurrence).bits() + work_ * kGoldenStep;
  return sim::normal_quantile((static_cast<double>(place >> 12) + 0.5) * 0x1p-52);
}

void World::run() {
  if (sim::checks_laws()) auditor_ = std::make_unique<Auditor>(*this);
  while (!stopped_) {
    if (auditor_) auditor_->after_event();
    advance_clusters();
    if (agenda_.next_time() == kNever) break;
    agenda_.run_next();
    report_finished();
  }
  for (const auto& cluster : shared_) cluster->stop();
  for (fleet::Pool& pool : pools_) pool.settle();
  if (auditor_) auditor_->at_end();
}

// Nothing can reach a cluster before the next rare event, so it runs that far without a pause.
void World::advance_clusters() {
  const auto is_a_tenant = [](const Roster::Place* place) { return place->cluster->is_a_tenant(); };
  if (roster_.size() > 1 && !shared_.empty() && !agenda_.is_pending(pause_) &&
      std::ranges::any_of(roster_.awake(), is_a_tenant))
    pause_ = agenda_.at<&World::pause>(now() + kLongestLead, this);
  in_step_.clear();
  const Millis next_event = agenda_.next_time();
  roster_.wake_until(next_event);
  for (const Roster::Place* const place : roster_.awake()) {
    SparkCluster* const cluster = place->cluster;
    if (cluster->depends_on_others()) {
      in_step_.push_back(cluster);
    } else {
      cluster->advance(agenda_.next_time());
    }
  }
  if (!in_step_.empty()) advance_in_step();
  if (roster_.size() > kMostClustersKeptAwake)
    roster_.rest_beyond(next_event, std::mem_fn(&SparkCluster::next_work));
}

// Clusters that can affect each other advance in order of time.
void World::advance_in_step() {
  for (;;) {
    SparkCluster* const first = *std::ranges::min_element(in_step_, {}, &SparkCluster::next_time);
    if (first->next_time() >= agenda_.next_time()) break;
    Millis until = agenda_.next_time();
    for (SparkCluster* const other : in_step_) {
      if (other != first) until = std::min(until, other->next_time());
    }
    first->advance(until, until < agenda_.next_time());
  }
  for (SparkCluster* const cluster : in_step_) cluster->advance(agenda_.next_time());
}

// Once the event is over, since the listener may well submit the same job again.
void World::report_finished() {
  for (JobRun* const run : finished_) {
    if (auditor_) auditor_->after_run(run->outcome());
    listener_(run->job(), run->occurrence(), run->outcome());
    spare_runs_[run->job()].push_back(run);
  }
  finished_.clear();
}

}  // namespace spotsim::job
