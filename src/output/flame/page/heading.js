// What stands above the graph: the title and notes, a diff's gates, the cards, and the choices.

const FIRST_CARDS = 2;
const CARD_COLUMNS = 200;

class Heading {
  /**
   * @param {Summary} summary
   * @param {(changes: Partial<View>) => void} onChange
   * @param {(card: number) => void} onCard
   */
  constructor(summary, onChange, onCard) {
    this.onChange = onChange;
    /** @type {{button: HTMLElement, key: keyof View, value: number | boolean}[]} */
    this.toggles = [];

    const { title, health, selection, footnote, weights, hasFiles, isDifference } = summary;
    document.title = element('title').textContent = element('title').title = title;
    Object.assign(element('health'), { textContent: health.summary, className: health.verdict });
    say('selection', selection);
    for (const note of health.notes) append(element('notes'), 'li', note.text, note.level);
    if (footnote) append(element('notes'), 'li', footnote);
    this.addGates(weights);
    this.addCards(summary.cards, isDifference ? 'change' : 'finding', onCard);
    this.addChoice('weights', 'weight',
      isDifference ? [] : weights.map(({ name }, index) => [name, index]));
    this.addChoice('grouping', 'isByFile',
      hasFiles ? [['by stack', false], ['by file', true]] : []);
    this.addChoice('direction', 'isReversed', [['callers first', false], ['callees first', true]]);
  }

  /** @param {Weight[]} weights */
  addGates(weights) {
    weights.forEach(({ name, gate }, weight) => {
      element('gates').hidden = !gate;
      if (!gate) return;
      const row = append(element('gate-rows'), 'tr', '', gate.outcome);
      const button = append(append(row, 'th'), 'button', name);
      for (const text of [gate.before, gate.after, gate.difference, gate.outcome])
        append(row, 'td', text.replace(/ (?!\()/g, '\u00a0'));
      row.addEventListener('click', () => this.onChange({ weight }));
      this.toggles.push({ button, key: 'weight', value: weight });
    });
  }

  /**
   * @param {Card[]} cards
   * @param {string} noun
   * @param {(card: number) => void} onCard
   */
  addCards(cards, noun, onCard) {
    const more = cards.length - FIRST_CARDS;
    element('findings').hidden = !cards.length;
    element('more').hidden = more <= 0;
    element('more-count').textContent = `${more} more ${noun}${more > 1 ? 's' : ''}`;
    cards.forEach((card, index) => {
      const parent = element(index < FIRST_CARDS ? 'first-cards' : 'more-cards');
      const button = append(parent, 'button', '', card.kind.toLowerCase());
      for (const [role, text] of Object.entries(card.lines)) {
        const shown = role === 'amounts' ? text : shortened(text, CARD_COLUMNS);
        append(button, 'span', shown, role).title = shown === text ? '' : text;
      }
      button.addEventListener('click', () => onCard(index));
      this.toggles.push({ button, key: 'card', value: index });
    });
  }

  /**
   * @param {string} id
   * @param {keyof View} key
   * @param {[string, number | boolean][]} options
   */
  addChoice(id, key, options) {
    element(id).hidden = options.length < 2;
    for (const [label, value] of options) {
      const button = append(element(id), 'button', label);
      button.addEventListener('click', () => this.onChange({ [key]: value }));
      this.toggles.push({ button, key, value });
    }
  }

  /** @param {View} view */
  show(view) {
    for (const { button, key, value } of this.toggles)
      button.setAttribute('aria-pressed', String(view[key] === value));
    if (view.card >= FIRST_CARDS) element('more').toggleAttribute('open', true);
  }
}
