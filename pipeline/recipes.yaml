# What each corpus's name stands for. Any key that params.yaml sets wins over its recipe.
#   words:    whether its captions are single words
#   metrics:  bleu and chrf, unless it says otherwise
#   settings: changes to a system's own defaults
#   note:     for the report

scenes:
  languages: [en, de]
  size: 96
  note: The corpus is generated.
  settings:
    agents: &quick
      {embedding: 64, hidden: 128, epochs: 20, patience: 10, lr: 0.005, dropout: 0.1, beams: [1]}
    nakayama: *quick
    aligned_nmt: &plain {embedding: 64, hidden: 128, epochs: 8, beams: [1]}
    neighbor_nmt: *plain
    roundtrip: {width: 64, epochs: 10, batch_size: 48}
    osu_text: &osu {embedding: 64, hidden: 128, dropout: 0.1, batch_size: 16, epochs: 10}
    osu_image: *osu
    transformer: {width: 64, layers: 2, dropout: 0.1, batch_size: 32, epochs: 10}

multi30k:
  languages: [en, de]
  metrics: [bleu, chrf, ter, meteor_nltk]

multi30k-task2:
  languages: [en, de]
  settings:  # its references are other captions of the picture, and not translations
    roundtrip: &retold {epochs: 6, quotes: 0.25, retelling_epochs: 4, coverage: 0, normalize: 0.5}

multi30k-words:
  languages: [en, de, fr]
  words: true
  note: The answer key is automatic. It comes from aligning Multi30k's parallel text.

multi30k-stair:
  languages: [de, ja]
  note: The two languages have no picture in common, so there are no references.

coco-stair:
  languages: [en, ja]
  settings:
    agents: &large {min_count: 4, epoch_steps: 1000}
    nakayama: *large
    aligned_nmt: &long {min_count: 4, epochs: 20, epoch_steps: 2000}
    neighbor_nmt: *long
    roundtrip: *retold

bergsma500:
  languages: [en, de, es, fr, it, nl]
  words: true

flickr8k-cn:
  languages: [en, zh]

own: {}
