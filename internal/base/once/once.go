// Package once lets the seeds of a fleet read once what they share, such as a chart or the garden's client.
package once

import (
	"context"
	"sync"

	"golang.org/x/sync/singleflight"
)

// Cache keeps results by key. The zero value is ready, and a nil one keeps nothing.
type Cache struct {
	results sync.Map
	flights singleflight.Group
}

// Do returns the key's result, and works it out if there is none. Callers that come meanwhile share an error, but later
// ones try again.
func Do[T any](c *Cache, key string, work func() (T, error)) (T, error) {
	if c == nil {
		return work()
	}
	result, err, _ := c.flights.Do(key, func() (any, error) {
		if result, kept := c.results.Load(key); kept {
			return result, nil
		}
		result, err := work()
		if err == nil {
			c.results.Store(key, result)
		}
		return result, err
	})
	return result.(T), err
}

type cacheKey struct{}

// Into makes the cache the context's.
func Into(ctx context.Context, c *Cache) context.Context {
	return context.WithValue(ctx, cacheKey{}, c)
}

// From returns the context's cache, or nil.
func From(ctx context.Context) *Cache {
	c, _ := ctx.Value(cacheKey{}).(*Cache)
	return c
}
