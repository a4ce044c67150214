// Child is what the Windows command starts in the trial under Wine: a guard's host, or else a gateway's worker.
package main

import (
	"context"
	"fmt"
	"log"

	"github.com/deemster/deemster/internal/testkit/guardtest"
	"github.com/deemster/deemster/worker"
)

func main() {
	guardtest.BeHost()
	log.Fatal(worker.Run(context.Background(), worker.Config{
		OnCreate: func(*worker.Worker) { fmt.Println("the world is new") },
		OnGrant:  func(*worker.Object, worker.Grant) { fmt.Println("the worker has a body") },
	}))
}
