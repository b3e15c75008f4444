#pragma once

#include <vector>

#include "models/spark/executors.hpp"
#include "models/spark/part.hpp"
#include "sim/agenda.hpp"

namespace spotsim::spark {

// Executors that were warned: they take no more tasks, move what blocks they can, and leave.
class Decommissioner : Part {
 public:
  using Part::Part;

  void reset() { migrations_.clear(); }
  void on_warning(HostId host);
  void on_idle(ExecutorId executor);
  void on_death(ExecutorId executor);
  void on_readers_changed();  // This is called when a stage has begun or ended.

 private:
  struct Block {
    int stage;
    int partition;
    bool cached;
  };
  struct Migration {
    ExecutorId executor;
    std::vector<Block> queue;  // The next is at the back.
    Millis since = 0;
    Bytes sent = 0;  // So much of the next block has been sent.
    int moved = 0;
    double share = 1;  // Fetches leave it this share of its bandwidth.
    sim::Ticket timer;
  };

  void begin(ExecutorId executor);
  bool migrates() const;
  std::vector<Migration>::iterator migration_of(ExecutorId executor) {
    return std::ranges::find(migrations_, executor, &Migration::executor);
  }
  void scan(ExecutorId executor);
  void list_blocks(Migration& migration);
  void share_network(Migration& migration) const;
  void catch_up(Migration& migration);

  std::vector<Migration> migrations_;
  std::vector<ExecutorId> peers_;
};

}  // namespace spotsim::spark
