package lanehand.recorder;

/** What a call at the start of another library's method reports, and which local variables it passes; -1 is null. */
enum Hook {
  STARTED_4(1, -1),
  FINISHED_4(1, -1),
  FAILED_4(1, -1),
  ABORTED_4(1, -1),
  SKIPPED_4(1, -1),
  STARTED_5(1, -1),
  FINISHED_5(1, 2),
  SKIPPED_5(1, -1),
  VARIABLE(0, -1),
  OPAQUE(-1, -1);

  final int first;
  final int second;

  Hook(int first, int second) {
    this.first = first;
    this.second = second;
  }
}
