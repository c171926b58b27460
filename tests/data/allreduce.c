/* Adds up the ranks once the file `go` exists, and says in which pod each one ran. */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

int main(int argc, char** argv) {
  int rank, size, sum;
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &size);
  puts("it waits");
  fflush(stdout);
  while (access("go", F_OK) != 0) usleep(100000);
  int own = rank + 1;
  MPI_Allreduce(&own, &sum, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
  printf("rank %d of %d in pod %s has the sum %d, %s\n", rank, size, getenv("BERTH_RANK"), sum, getenv("FROM_SCRIPT"));
  return MPI_Finalize();
}
