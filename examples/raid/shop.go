package main

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"time"

	"github.com/deemster/deemster"
)

// A purchase begins with an order, which is in the account before any money moves. The player pays for that at the shop,
// and the server asks the shop about it. So the page has nothing to keep, and no reload, crash or outage loses a payment.
type (
	// Collect asks for what the player has paid for. It may be sent at any time, and any number of times.
	Collect  struct{}
	Purchase struct {
		Who   deemster.Ref[Account]
		Order string
	}
	// Verified has no gems if the order is not paid.
	Verified struct {
		Gems int `deemster:"min=0"`
	}
)

// orderAfter takes the last order, or the player's identity for the first. An order is not random, so that an account
// whose last changes were lost in a crash comes to the same ones again.
func orderAfter(last string) string {
	sum := sha256.Sum256([]byte(last))
	return hex.EncodeToString(sum[:16])
}

func (r *raid) declareShop(shopURL string) {
	r.purchases = deemster.DeclareJob(r.game, func(ctx context.Context, p Purchase, _ deemster.Attempt) (Verified, error) {
		return verify(ctx, shopURL, p.Order)
	})
	deemster.Handle(r.game, func(tx *deemster.Tx, from deemster.Peer, _ Collect) error {
		me, err := r.accounts.Avatar(tx, from)
		if err != nil {
			return err
		}
		r.purchases.Start(tx, Purchase{r.accounts.AvatarRef(tx, from), me.Order})
		return nil
	}).Limit(2, time.Second).TellRefusals()

	r.purchases.OnDone(func(tx *deemster.Tx, p Purchase, verified Verified, failed error) error {
		if failed != nil {
			r.news.EmitTo(tx, p.Who.Owner(tx), News{"The shop does not answer. Any gems that you have paid for come at your next visit."})
			tx.Audit(failed)
			return nil
		}
		me, err := r.accounts.Edit(tx, p.Who)
		if err != nil {
			return err
		}
		if verified.Gems == 0 || me.Order != p.Order {
			return nil // it is not paid, or it has been counted
		}
		// These two are saved together, so an order counts once.
		me.Gems += verified.Gems
		me.Order = orderAfter(me.Order)
		r.purchases.Start(tx, Purchase{p.Who, me.Order}) // after a crash, that may be paid too
		r.news.EmitTo(tx, p.Who.Owner(tx), News{fmt.Sprintf("You have bought %d gems.", verified.Gems)})
		return nil
	})
}

// verify changes nothing at the shop, so an answer that is lost costs nothing.
func verify(ctx context.Context, shopURL, order string) (verified Verified, err error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, shopURL+"?order="+url.QueryEscape(order), nil)
	if err != nil {
		return verified, err
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return verified, err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return verified, fmt.Errorf("the shop answered %s", response.Status)
	}
	err = json.NewDecoder(response.Body).Decode(&verified)
	return verified, err
}
