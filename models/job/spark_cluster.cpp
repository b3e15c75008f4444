#include "models/job/spark_cluster.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "models/job/job_run.hpp"
#include "models/job/sharing/all_purpose_cluster.hpp"
#include "models/job/sharing/resource_manager.hpp"
#include "models/job/world.hpp"
#include "sim/laws.hpp"

namespace spotsim::job {
namespace {

using namespace sim::literals;

// These are in the order of spark::Abort.
constexpr std::array kAborts = {Failure::kTaskFailures,  Failure::kStageAttempts,
                                Failure::kBarrierResult, Failure::kIndeterminate,
                                Failure::kOutOfMemory,   Failure::kDiskFull};

}  // namespace

SparkCluster::SparkCluster(const JobSpec& job, int index, World& world, JobRun& run)
    : spec_(job.clusters[index]),
      index_(index),
      has_siblings_(job.clusters.size() > 1),
      world_(world),
      run_(run),
      shared_(spec_.shared >= 0 && !spec_.tenancy ? &world.shared<AllPurposeCluster>(spec_.shared)
                                                  : nullptr),
      nodes_(shared_ != nullptr
                 ? shared_->nodes()
                 : own_nodes_.emplace(spec_.nodes, world.cloud(), world.pools(), *this)),
      application_(*job.workload, spec_.tenancy ? spec_.tenancy->spark : spec_.spark) {
  if (spec_.tenancy) {
    tenant_.emplace(spec_, *this, world.shared<ResourceManager>(spec_.shared), world.agenda());
  } else if (spec_.pods) {
    pods_.emplace(spec_, *this, world.cloud());
  }
}

void SparkCluster::request(sim::Key random_key, sim::Key work_key, fleet::StartOptions options) {
  driver_member_ = -1;
  state_ = State::kStarting;
  requested_ = world_.now();
  run_.time_account().add_clusters(requested_, 1);
  random_key_ = random_key;
  work_key_ = work_key;
  on_demand_ = options.on_demand_only;
  wanted_units_ = spec_.nodes.initial_units;
  advanced_to_ = 0;
  if (tenant_) return tenant_->submit();
  if (shared_ != nullptr) return shared_->join(*this);
  nodes_.start(random_key, run_.job(), run_.outcome().nodes, options);
}

void SparkCluster::terminate(Shutdown shutdown) {
  if (state_ == State::kOff) return;
  run_.time_account().add_clusters(world_.now(), -1);
  if (state_ == State::kRunning) {
    spark().stop();
    run_.time_account().add(TimeAccount::kWaiting, world_.now() - clock_.own(world_.now()));
    world_.roster().remove(place_);
    world_.agenda().cancel(delivery_);
    for (const sim::Ticket ticket : restarts_) world_.agenda().cancel(ticket);
    restarts_.clear();
    if (pods_) pods_->stop();
    charge_for_spark();
  }
  if (spec_.pods) {
    run_.outcome().nodes.bill.platform +=
        spec_.pods->fee_per_cluster_hour * in_hours(world_.now() - requested_);
  }
  const Millis idle = shutdown == Shutdown::kAtOnce ? 0 : spec_.nodes.idle_after_run;
  const spark::ScalingRules& scaling = spec_.spark.scaling;
  if (tenant_) {
    tenant_->leave();
  } else if (shared_ != nullptr) {
    shared_->leave(*this);
  } else {
    nodes_.terminate(idle, scaling.enabled ? std::min(idle, scaling.idle_timeout) : idle);
  }
  state_ = State::kOff;
}

void SparkCluster::charge_for_spark() {
  Outcome& outcome = run_.outcome();
  const spark::Counters& counters = application_.counters();
  outcome.spark += counters;
  outcome.busy_cores += counters.busy * spec_.cores_per_task;
  outcome.nodes.bill.shuffle += spec_.shuffle_service_per_hour * in_hours(world_.now() - started_) +
                                spec_.price_per_byte_across_zones *
                                    std::max(0.0, counters.shuffle_read) * share_across_zones();
  if (!spec_.pods) return;
  outcome.nodes.bill.platform += spec_.pods->fee_per_executor_hour * in_hours(counters.slot_time) /
                                 spec_.spark.scaling.slots_per_executor;
}

// Returns the chance that two workers, drawn at random, are in different zones.
double SparkCluster::share_across_zones() const {
  if (!spec_.nodes.spreads_over_zones) return 0;
  std::vector<double> workers =
      tenant_ ? tenant_->executors_by_zone() : std::vector<double>(spec_.nodes.zones);
  for (const fleet::Cluster::Member& member : nodes_.members()) {
    if (member.node == fleet::kNoNode || !spec_.nodes.groups[member.group].runs_tasks) continue;
    ++workers[world_.cloud().node(member.node).zone];
  }
  const double total = std::reduce(workers.begin(), workers.end());
  double across = 0;
  for (const double here : workers) across += here > 0 ? here / total * (1 - here / total) : 0;
  return across;
}

spark::Playback& SparkCluster::spark() {
  if (place_.is_resting()) {
    world_.roster().wake(place_);
    advance(world_.now());
  }
  const Millis now = clock_.own(world_.now());
  sim::assert_law(application_.now() <= now, "no event reaches Spark in its past");
  return application_.at(now);
}

fleet::Account& SparkCluster::account() { return run_.outcome().nodes; }

void SparkCluster::set_pace(PacedClock::Pace pace) { clock_.set_pace(world_.now(), pace); }

bool SparkCluster::depends_on_others() const {
  return has_siblings_ || shared_ != nullptr || world_.cloud().is_waiting(&nodes_);
}

Millis SparkCluster::next_time() {
  return world_.agenda().is_pending(delivery_) ? kNever
                                               : clock_.world(application_.live().next_time());
}

Millis SparkCluster::next_work() {
  const bool is_needed = is_a_tenant() || depends_on_others() || !application_.events().empty();
  return is_needed ? 0 : application_.next_work();
}

void SparkCluster::advance(Millis until, bool includes_last_timers) {
  const Millis own = clock_.own(until);
  includes_last_timers || clock_.world(own) < until ? application_.live().advance_through(own)
                                                    : application_.advance(own);
  advanced_to_ = std::max(advanced_to_, application_.events().empty() ? until : application_.now());
  if (application_.events().empty() || world_.agenda().is_pending(delivery_)) return;
  delivery_ = world_.agenda().at<&SparkCluster::deliver_events>(
      std::max(world_.now(), clock_.world(application_.now())), this);
}

// Events are taken one at a time, since acting on one may stop the application and drop the rest.
void SparkCluster::deliver_events() {
  for (std::vector<spark::DriverEvent>& events = application_.events(); !events.empty();) {
    const spark::DriverEvent first = events.front();
    events.erase(events.begin());
    act_on(first);
  }
}

void SparkCluster::act_on(const spark::DriverEvent& event) {
  switch (event.kind) {
    case spark::DriverEvent::kPhaseFinished:
      return run_.on_phase_finished(event.subject);
    case spark::DriverEvent::kPhaseAborted:
      return run_.retries().on_phase_failed(event.subject, kAborts[static_cast<int>(event.abort)]);
    case spark::DriverEvent::kCheckpointDue:
      return run_.checkpoints().write_stages(index_);
    case spark::DriverEvent::kHostLost:
      if (survives_failure_of(event.failed_executors) && spec_.shared < 0)
        nodes_.vacate(event.subject);
      return;
    case spark::DriverEvent::kHostReleased:
      // If its node went in the same instant, kHostLost follows.
      if (nodes_.members()[event.subject].node == fleet::kNoNode) return;
      if (shared_ == nullptr) return nodes_.release(event.subject);
      host_by_member_[event.subject] = spark::kNoHost;
      return shared_->release_if_unused(event.subject);
    case spark::DriverEvent::kExecutorLeft:
      return tenant_ ? tenant_->on_executor_left(event.subject)
                     : pods_->on_executor_left(event.subject);
    case spark::DriverEvent::kDemand: {
      if (tenant_) return tenant_->want(event.subject);
      if (pods_) return pods_->want(event.subject);
      const int before = std::exchange(wanted_units_, spec_.units_for(event.subject));
      expect_units(wanted_units_);
      if (shared_ == nullptr) return nodes_.resize(wanted_units_);
      if (wanted_units_ > before) take_up_ready_nodes();
      return shared_->follow_demand();
    }
  }
}

void SparkCluster::take_up_ready_nodes() {
  for (int member = 0; member < std::ssize(nodes_.members()); ++member) {
    const fleet::Cluster::Member& each = nodes_.members()[member];
    if (each.ready && each.node != fleet::kNoNode && !uses(member))
      on_ready(member, world_.cloud().node(each.node));
  }
}

void SparkCluster::expect_units(int units) {
  const int on_nodes = static_cast<int>(std::max(units, 1) * spec_.slots_per_unit) -
                       spec_.driver_cores / spec_.cores_per_task;
  const double asked = 1.0 * spec_.most_executors * spec_.spark.scaling.slots_per_executor;
  spark().expect_slots(std::max(1, static_cast<int>(std::min<double>(on_nodes, asked))));
}

// The driver goes to a random one of the workers that are up and may host it.
void SparkCluster::place_driver() {
  chosen_members_.clear();
  for (int member = 0; member < std::ssize(nodes_.members()); ++member) {
    const fleet::Cluster::Member& each = nodes_.members()[member];
    if (each.ready && spec_.nodes.groups[each.group].may_host_driver)
      chosen_members_.push_back(member);
  }
  if (chosen_members_.empty()) return;
  driver_member_ =
      chosen_members_[(random_key_ / "placement"_name).below(std::ssize(chosen_members_))];
}

void SparkCluster::on_started() {
  state_ = State::kRunning;
  started_ = world_.now();
  clock_ = {};
  run_.time_account().add(TimeAccount::kStarting, started_ - requested_);

  world_.roster().add(place_);
  application_.start(started_, work_key_ / "driver"_name / index_, run_.committed(),
                     world_.recorders().spark,
                     has_siblings_ ? nullptr : world_.recorders().recordings);
  executor_failures_.clear();
  tenant_ ? tenant_->on_spark_started() : start_on_whole_nodes();
  run_.on_cluster_started(index_);
}

void SparkCluster::start_on_whole_nodes() {
  pods_ ? pods_->start() : expect_units(spec_.nodes.initial_units);
  if (spec_.driver_cores > 0) place_driver();
  host_by_member_.clear();
  containers_.reset(spec_.most_executors);
  take_up_ready_nodes();
}

void SparkCluster::on_ready(int member, const fleet::Node& node) {
  host_by_member_.resize(nodes_.members().size(), spark::kNoHost);
  host_by_member_[member] = spark::kNoHost;
  const fleet::GroupSpec& group = spec_.nodes.groups[nodes_.members()[member].group];
  if (!group.runs_tasks) return;
  fleet::Hardware hardware = node.choice->hardware;
  int executors = hardware.packing.executors;
  if (member == driver_member_) {
    hardware.cores -= spec_.driver_cores;
    const bool is_packed = hardware.packing.cores > 0;
    executors = is_packed                                ? hardware.packing.beside_driver
                : hardware.cores >= spec_.cores_per_task ? 1
                                                         : 0;
    // An only worker keeps one executor, or the job would never run.
    if (executors == 0 && node.choice->weight < spec_.nodes.initial_units) return;
    executors = std::max(1, executors);
  }
  const spark::HostId host = host_by_member_[member] = spark().add_host(
      {member, node.assignment.worker, pods_ ? 0 : containers_.add_node(member, executors),
       hardware.slots_per_executor(spec_.cores_per_task), hardware.speed,
       hardware.network_per_second, hardware.disk_per_second,
       group.permanent || member == driver_member_});
  if (pods_)
    pods_->on_ready(member, host, group.hosts_driver ? spec_.pods->beside_driver : executors);
  if (node.warned < kNever) on_warning(member, node);
}

void SparkCluster::on_warning(int member, const fleet::Node& /*node*/) {
  if (pods_) return pods_->on_warning(member);
  if (nodes_.members()[member].group == 0 || !uses(member)) return;
  containers_.close_node(member);
  spark().warn_host(host_by_member_[member]);
}

void SparkCluster::on_lost(int member, const fleet::Node& node) {
  if (member == driver_member_) return on_driver_lost();
  if (!uses(member)) return;
  const bool drained = pods_ && pods_->on_gone(member);
  spark().lose_host(
      host_by_member_[member],
      {.frozen = node.silent,
       .drained = drained,
       .fails_drained_pods = drained && spec_.spark.decommissions && spec_.pods->killed_pods_fail});
  move_executors_of(member);
  run_.on_executor_lost();
}

void SparkCluster::move_executors_of(int member) {
  if (pods_) return;
  for (const int other : containers_.remove_node(member))
    spark().start_executor_on(host_by_member_[other]);
}

bool SparkCluster::survives_failure_of(int executors) {
  const FailureLimit& limit = spec_.failure_limit;
  if (executors == 0 || limit.executors == fleet::kUnlimited) return true;
  std::erase_if(executor_failures_,
                [&](Millis time) { return world_.now() - time > limit.window; });
  executor_failures_.insert(executor_failures_.end(), executors, world_.now());
  if (std::ssize(executor_failures_) < limit.executors) return true;
  run_.retries().on_cluster_failed(index_, Failure::kExecutorFailures);
  return false;
}

void SparkCluster::on_driver_lost() {
  run_.retries().on_cluster_failed(index_, Failure::kDriverLost);
}

void SparkCluster::on_launch_timeout() {
  run_.retries().on_cluster_failed(index_, Failure::kLaunchTimeout);
}

void SparkCluster::on_launch_refused() {
  run_.retries().on_cluster_failed(index_, Failure::kLaunchRefused);
}

void SparkCluster::on_shortage() { run_.on_shortage(index_); }

// A share begins with the nodes already due to go then, so that asking twice picks the same ones.
const std::vector<int>& SparkCluster::members_of(const Targets& targets, Millis reclaim_time,
                                                 sim::Key random_key) {
  const std::vector<fleet::Cluster::Member>& members = nodes_.members();
  const auto node_at = [&](int member) -> const fleet::Node& {
    return world_.cloud().node(members[member].node);
  };
  chosen_members_.clear();
  for (int member = 0; member < std::ssize(members); ++member) {
    if (members[member].node == fleet::kNoNode) continue;
    const int worker = node_at(member).assignment.worker;
    const bool is_driver = driver_member_ < 0 ? worker < 0 : member == driver_member_;
    const bool chosen = is_driver && targets.driver ? true
                        : worker < 0                ? false
                        : targets.share > 0         ? node_at(member).spot || reclaim_time < 0
                                            : std::ranges::count(targets.workers, worker) > 0;
    if (chosen) chosen_members_.push_back(member);
  }
  if (targets.share > 0) {
    const auto rank = [&](int member) {
      return std::pair(node_at(member).reclaim != reclaim_time,
                       (random_key / node_at(member).assignment.worker).bits());
    };
    std::ranges::sort(chosen_members_, {}, rank);
    chosen_members_.resize(
        std::lround(targets.share * static_cast<double>(chosen_members_.size())));
  }
  return chosen_members_;
}

void SparkCluster::reclaim(const ScriptStep& step, sim::Key random_key) {
  if (tenant_) return tenant_->manager().reclaim(step, random_key);
  // The nodes that were warned have been drained and are gone, so no others take their turn.
  const Millis notice = step.at - step.warning;
  if (pods_ && world_.now() > notice && requested_ <= notice && step.targets.share > 0) return;
  for (const int member : members_of(step.targets, step.at, random_key)) {
    world_.cloud().reclaim_at(nodes_.members()[member].node, step.at, step.silent);
  }
}

void SparkCluster::add_ready_worker() {
  if (pods_ && is_running() && spec_.nodes.groups.size() > 1) {
    pods_->add_with_own_node(spec_.nodes.groups.back().order.choices.front().weight);
  }
  nodes_.add_ready_worker();
}

void SparkCluster::kill_executors(const Targets& targets, Millis restart_after,
                                  sim::Key random_key) {
  if (!is_running()) return;
  for (const int member : members_of(targets, -1, random_key)) {
    if (!nodes_.members()[member].ready) continue;
    const spark::HostId host = host_by_member_[member];
    if (host == spark::kNoHost) continue;
    const spark::ExecutorId executor = spark().kill_executor_on(host);
    if (executor == spark::kNoExecutor) continue;
    run_.on_executor_lost();
    if (!survives_failure_of(1)) return;
    if (pods_) pods_->hold_back(1);
    restarts_.push_back(world_.agenda().at<&SparkCluster::restart_executor>(
        world_.now() + restart_after, this, executor));
  }
}

void SparkCluster::release_fallback_workers() {
  for (int member = 0, members = static_cast<int>(nodes_.members().size()); member < members;
       ++member) {
    if (nodes_.is_fallback_worker(nodes_.members()[member]) && member != driver_member_)
      release_worker(member);
  }
}

void SparkCluster::note_consolidation(int member) {
  run_.note(Note::kConsolidated,
            world_.cloud().node(nodes_.members()[member].node).assignment.worker);
}

void SparkCluster::release_worker(int member) {
  if (nodes_.members()[member].ready && uses(member)) {
    if (pods_) pods_->on_gone(member);
    spark().release_host(host_by_member_[member]);
    move_executors_of(member);
  }
  nodes_.release(member);
}

}  // namespace spotsim::job
