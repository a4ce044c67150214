extends PanelContainer
## The shop, the bag and trade.

const Style := preload("res://ui/style.gd")
## No player has this id.
const NOBODY: int = 0

var _gold: Label
var _shop: GridContainer = GridContainer.new()
var _bag: VBoxContainer
var _buyer: OptionButton = OptionButton.new()
var _price: SpinBox = SpinBox.new()
var _offers: VBoxContainer
## The offer whose Accept was clicked, and which now shows Pay. Other terms are another offer, so they start at Accept.
var _accepted: int = 0


func _ready() -> void:
	var column: VBoxContainer = Style.dress(self)
	var head: HBoxContainer = Style.row(column)
	Style.label(head, "SHOP", Style.FAINT, 12)
	_gold = Style.label(head, "", Style.GOLD, 18)
	_gold.horizontal_alignment = HORIZONTAL_ALIGNMENT_RIGHT
	_shop.columns = 2
	column.add_child(_shop)
	Style.label(column, "\nBAG", Style.FAINT, 12)
	_bag = Style.column(column)
	_bag.custom_minimum_size.y = 176
	_add_terms(column)
	var scroll: ScrollContainer = ScrollContainer.new()
	scroll.size_flags_vertical = Control.SIZE_EXPAND_FILL
	scroll.horizontal_scroll_mode = ScrollContainer.SCROLL_MODE_DISABLED
	column.add_child(scroll)
	_offers = Style.column(scroll)

	_buyer.item_selected.connect(_rebuild.unbind(1))
	Lobby.changed.connect(_list_buyers)
	Net.left.connect(_show_price.bind(0)) # the next server may use the same id for other terms
	for changed: Signal in [Shop.changed, Shop.answered, Inventory.changed, Trade.changed, Lobby.changed, Match.changed]:
		changed.connect(_rebuild)


func _add_terms(column: VBoxContainer) -> void:
	Style.label(column, "TRADE", Style.FAINT, 12)
	var terms: HBoxContainer = Style.row(column)
	Style.label(terms, "To", Style.FAINT)
	_buyer.focus_mode = Control.FOCUS_NONE
	_buyer.custom_minimum_size.x = 104
	terms.add_child(_buyer)
	Style.label(terms, "for", Style.FAINT)
	_price.max_value = 999
	_price.value = 20
	_price.get_line_edit().focus_mode = Control.FOCUS_CLICK
	_price.get_line_edit().text_submitted.connect(func(_text: String) -> void: get_viewport().gui_release_focus())
	terms.add_child(_price)


## Only the player chooses a buyer. If that one leaves, the choice is empty again.
func _list_buyers() -> void:
	var chosen: int = _buyer.get_selected_id()
	_buyer.clear()
	_buyer.add_item("Choose…", NOBODY)
	for id: int in Lobby.members:
		if id != Net.me:
			_buyer.add_item(Lobby.name_of(id), id)
	if chosen in Lobby.members:
		_buyer.select(_buyer.get_item_index(chosen))


func _rebuild() -> void:
	_gold.text = "%d gold" % Shop.gold
	for list: Control in [_shop, _bag, _offers]:
		Style.empty(list)
	for ware: Dictionary in Shop.wares.values():
		var buy: Button = Style.button(_shop, "%s  %d" % [ware.kind.capitalize(), ware.price], Shop.buy.bind(ware.kind), _affordable(ware.price))
		buy.size_flags_horizontal = Control.SIZE_EXPAND_FILL
		buy.tooltip_text = "%d damage, reach %d" % [ware.damage, ware.reach] if ware.damage > 0 else "Restores health"
	for item: int in Inventory.items:
		_add_item(Style.row(_bag), item, Inventory.items[item])
	for offer: int in Trade.offers:
		_add_offer(Style.row(_offers), offer, Trade.offers[offer])


func _add_item(line: HBoxContainer, item: int, kind: String) -> void:
	var held: bool = item == Inventory.equipped
	Style.label(line, kind.capitalize(), Style.GOLD if held else Style.TEXT)
	if kind == "potion":
		Style.button(line, "Drink", Inventory.drink.bind(item), Match.phase == "playing")
	else:
		Style.button(line, "Held" if held else "Equip", Inventory.equip.bind(item), not held)
	Style.button(line, "Offer", _propose.bind(item), _buyer.get_selected_id() > NOBODY)


func _add_offer(line: HBoxContainer, offer: int, terms: Dictionary) -> void:
	var selling: bool = terms.seller == Net.me
	var other: String = "to " + Lobby.name_of(terms.buyer) if selling else "from " + Lobby.name_of(terms.seller)
	Style.label(line, "%s for %d\n%s" % [terms.kind.capitalize(), terms.price, other], Style.TEXT, 12)
	if offer == _accepted:
		Style.button(line, "Pay %d" % terms.price, Trade.accept.bind(offer), _affordable(terms.price))
	elif not selling:
		Style.button(line, "Accept", _show_price.bind(offer), _affordable(terms.price))
	Style.button(line, "Withdraw" if selling else "Decline", Trade.decline.bind(offer))


func _show_price(offer: int) -> void:
	_accepted = offer
	_rebuild()


func _propose(item: int) -> void:
	if _price.get_line_edit().has_focus():
		_price.apply()
		get_viewport().gui_release_focus()
	Trade.propose(_buyer.get_selected_id(), item, int(_price.value))


func _affordable(price: int) -> bool:
	return Shop.gold >= price and Inventory.items.size() < Inventory.BAG_SIZE
