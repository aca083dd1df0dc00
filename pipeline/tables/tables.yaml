# The tables that `python -m pipeline.tables` queues and renders.
#   params:   for every row, as for `dvc exp run -S`; a row's own params take precedence
#   columns:  [direction or mean, metric (bleu by default)]
#   paper:    the published figures, in the columns' order
#   seeds:    of a table or a row; [0] by default
#   tuning:   a row's candidate params, of which validation BLEU selects one
# spec.py explains the other keys.

# Lee et al. (2018), Table 1
task1:
  params: {corpus: multi30k, metrics: [bleu]}
  columns: &en_de
    EN-DE: [en-de]
    DE-EN: [de-en]
    EN-DE, with images: [en-de, bleu_pictured]
    DE-EN, with images: [de-en, bleu_pictured]
  rows:
    Nearest neighbor: &nearest
      system: nearest_neighbor
      paper: [1.41, 1.77]
    NMT with neighboring pairs: &neighbors
      system: neighbor_nmt
      paper: [3.07, 3.41]
    N&N, 2-way, img, their loss: &rank2
      system: nakayama
      params: {model.ways: 2, model.decode_from: images, model.listener_loss: ranking}
      paper: [2.57, 2.69]
    N&N, 3-way, img, their loss: &rank_img
      system: nakayama
      params: {model.ways: 3, model.decode_from: images, model.listener_loss: ranking}
      paper: [2.01, 3.51]
    N&N, 3-way, desc, their loss: &rank_desc
      system: nakayama
      params: {model.ways: 3, model.decode_from: descriptions, model.listener_loss: ranking}
      paper: [3.34, 3.87]
    N&N, 3-way, both, their loss: &rank_both
      system: nakayama
      params: {model.ways: 3, model.decode_from: both, model.listener_loss: ranking}
      paper: [1.50, 3.62]
    N&N, 2-way, img, Equation 1: &eq2
      system: nakayama
      params: {model.ways: 2, model.decode_from: images, model.listener_loss: equation1}
      paper: [4.20, 6.04]
    N&N, 3-way, img, Equation 1: &eq_img
      system: nakayama
      params: {model.ways: 3, model.decode_from: images, model.listener_loss: equation1}
      paper: [2.32, 5.91]
    N&N, 3-way, desc, Equation 1: &eq_desc
      system: nakayama
      params: {model.ways: 3, model.decode_from: descriptions, model.listener_loss: equation1}
      paper: [5.13, 6.02]
    N&N, 3-way, both, Equation 1: &eq_both
      system: nakayama
      params: {model.ways: 3, model.decode_from: both, model.listener_loss: equation1}
      paper: [4.89, 6.59]
    Agents, not pretrained: &not_pretrained
      system: agents
      params: {model.pretrained: false}
      paper: [5.80, 7.20]
    Agents, pretrained, spk & enc fixed: &both_frozen
      system: agents
      params: {model.pretrained: true, model.freeze: both}
      paper: [5.81, 7.36]
    Agents, pretrained, spk fixed: &speaker_frozen
      system: agents
      params: {model.pretrained: true, model.freeze: speaker}
      paper: [6.49, 7.42]
    Agents, pretrained, not fixed: &not_frozen
      system: agents
      params: {model.pretrained: true, model.freeze: none}
      paper: [5.02, 6.06]
    Aligned NMT: &aligned
      system: aligned_nmt
      paper: [17.21, 16.65]
    The paper's best agents at its size:
      system: agents
      params:
        {model.pretrained: true, model.freeze: speaker, model.embedding: 512, model.hidden: 1024,
         train.lr: 0.001, train.epochs: 14}
      paper: [6.49, 7.42]

task2:
  # The agents and N&N stop early under one rule; the epoch limit is only a safeguard.
  params: &task2
    {corpus: multi30k-task2, metrics: [bleu], model.min_count: 4, train.epochs: 200,
     train.patience: 4}
  columns: *en_de
  rows:
    Nearest neighbor: {<<: *nearest, paper: [3.75, 5.87]}
    NMT with neighboring pairs:
      <<: *neighbors
      params: &nmt_schedule {train.epochs: 20}  # the learning rate decays over this many epochs
      paper: [6.83, 14.78]
    N&N, 2-way, img, their loss: {<<: *rank2, paper: [5.22, 12.78]}
    N&N, 3-way, img, their loss: {<<: *rank_img, paper: [6.19, 14.60]}
    N&N, 3-way, desc, their loss: {<<: *rank_desc, paper: [9.66, 15.96]}
    N&N, 3-way, both, their loss: {<<: *rank_both, paper: [9.89, 15.50]}
    N&N, 2-way, img, Equation 1: {<<: *eq2, paper: [11.95, 17.22]}
    N&N, 3-way, img, Equation 1: {<<: *eq_img, paper: [11.62, 17.84]}
    N&N, 3-way, desc, Equation 1: {<<: *eq_desc, paper: [11.07, 17.01]}
    N&N, 3-way, both, Equation 1: {<<: *eq_both, paper: [13.53, 18.48]}
    Agents, not pretrained: {<<: *not_pretrained, paper: [14.81, 17.70]}
    Agents, pretrained, spk & enc fixed: {<<: *both_frozen, paper: [13.87, 18.68]}
    Agents, pretrained, spk fixed: {<<: *speaker_frozen, paper: [14.93, 19.81]}
    Agents, pretrained, not fixed: {<<: *not_frozen, paper: [13.44, 17.41]}
    Aligned NMT: {<<: *aligned, params: *nmt_schedule, paper: [19.99, 21.44]}

# The paper's best N&N, and each system's better variant of two
task2-best:
  params: *task2
  seeds: &seeds [0, 1, 2]
  columns: *en_de
  rows:
    N&N, both: {<<: *eq_both, paper: [13.53, 18.48]}
    N&N, tuned:
      <<: *eq_both
      tuning: [{model.decode_from: both}, {model.decode_from: images}]
      paper: []
    Agents, tuned:
      <<: *speaker_frozen
      tuning: [{model.freeze: speaker}, {model.freeze: none}]
      paper: [14.93, 19.81]

coco:
  params: {corpus: coco-stair, metrics: [bleu]}
  columns: {EN-JA: [en-ja], JA-EN: [ja-en]}
  rows:
    Nearest neighbor: {<<: *nearest, paper: [15.88, 10.94]}
    NMT with neighboring pairs: {<<: *neighbors, paper: [32.17, 22.39]}
    N&N, 2-way, img, their loss: {<<: *rank2, paper: [28.68, 20.61]}
    N&N, 3-way, img, their loss: {<<: *rank_img, paper: [29.81, 21.25]}
    N&N, 3-way, desc, their loss: {<<: *rank_desc, paper: [27.53, 17.51]}
    N&N, 3-way, both, their loss: {<<: *rank_both, paper: [31.01, 20.59]}
    N&N, 2-way, img, Equation 1: {<<: *eq2, paper: [33.10, 23.43]}
    N&N, 3-way, img, Equation 1: {<<: *eq_img, paper: [32.11, 23.61]}
    N&N, 3-way, desc, Equation 1: {<<: *eq_desc, paper: [26.65, 17.82]}
    N&N, 3-way, both, Equation 1: {<<: *eq_both, paper: [32.84, 23.28]}
    Agents, not pretrained: {<<: *not_pretrained, paper: [33.26, 23.66]}
    Agents, pretrained, spk & enc fixed: {<<: *both_frozen, paper: [35.25, 24.61]}
    Agents, pretrained, spk fixed: {<<: *speaker_frozen, paper: [33.01, 23.59]}
    Agents, pretrained, not fixed: {<<: *not_frozen, paper: [33.58, 23.19]}
    Aligned NMT: {<<: *aligned, paper: [38.55, 28.36]}

# Table 2
communities:
  params: &communities {corpus: multi30k, metrics: [bleu], train.epochs: 16}
  columns:
    {EN-DE: [en-de], DE-EN: [de-en], EN-FR: [en-fr], FR-EN: [fr-en], DE-FR: [de-fr], FR-DE: [fr-de]}
  rows:
    Single: &single
      system: agents
      params: {model.community: single}
      languages: &language_orders [[en, de, fr], [en, fr, de], [de, fr, en]]
      paper: [3.85, 5.36, 5.20, 5.87, 4.31, 3.92]
    Fair: &fair
      system: agents
      params: {model.community: fair}
      languages: *language_orders
      paper: [3.73, 5.56, 4.81, 5.96, 5.08, 4.00]
    Full: &full
      system: agents
      params: {model.community: full, languages: [en, de, fr]}
      paper: [4.83, 7.21, 7.09, 8.10, 6.55, 5.15]

# Figure 5, which needs only the runs that have English and German as their first pair
community-curves:
  params: *communities
  seeds: *seeds
  curves: [bleu de-en]
  pair_updates: true
  columns: {EN-DE: [en-de], DE-EN: [de-en]}
  rows:
    Single: {<<: *single, languages: [[en, de, fr]], paper: [3.85, 5.36]}
    Fair: {<<: *fair, languages: [[en, de, fr]], paper: [3.73, 5.56]}
    Full: {<<: *full, paper: [4.83, 7.21]}

# Figure 2. The published figures are Bergsma500's.
words:
  params: &words {corpus: multi30k-words}
  seeds: *seeds
  columns: &precision {P@1: [mean, p@1], P@5: [mean, p@5], P@20: [mean, p@20]}
  rows: &word_rows
    CNN-AvgMax: {system: nearest_neighbor, prefix: cnn_avgmax_, paper: [53.00, 68.30, 78.36]}
    CNN-MaxMax: {system: nearest_neighbor, prefix: cnn_maxmax_, paper: [49.85, 65.91, 77.17]}
    CNN-Mean: {system: nearest_neighbor, prefix: cnn_mean_, paper: [51.89, 66.47, 77.14]}
    CNN-Max: {system: nearest_neighbor, prefix: cnn_max_, paper: [33.81, 50.62, 65.81]}
    Agents: {system: agents, paper: [56.39, 70.43, 79.19]}

# The same experiments, scored on the concrete nouns alone
concrete-words:
  params: *words
  seeds: *seeds
  columns: *precision
  rows:
    CNN-AvgMax: {system: nearest_neighbor, prefix: cnn_avgmax_, test: concrete}
    CNN-MaxMax: {system: nearest_neighbor, prefix: cnn_maxmax_, test: concrete}
    CNN-Mean: {system: nearest_neighbor, prefix: cnn_mean_, test: concrete}
    CNN-Max: {system: nearest_neighbor, prefix: cnn_max_, test: concrete}
    Agents: {system: agents, test: concrete}

bergsma500:
  params: {corpus: bergsma500}
  columns: *precision
  rows: *word_rows

# Appendix D
unshared:
  params: &task1 {corpus: multi30k, metrics: [bleu]}
  curves: [bleu de-en, communication accuracy]
  columns: &game_columns
    {EN-DE: [en-de], DE-EN: [de-en], "Communication accuracy, %": [mean, communication_accuracy]}
  rows:
    One image encoder: &baseline {<<: *not_pretrained, paper: []}
    Unshared image encoders: {system: agents, params: {model.share_encoder: false}}

# Appendices A and D, and footnote 1
ablations:
  params: *task1
  curves: [bleu de-en, communication accuracy]
  columns: *game_columns
  rows:
    As in Table 1: *baseline
    MSE loss: {system: agents, params: {model.listener_loss: mse}}
    Ranking loss: {system: agents, params: {model.listener_loss: ranking}}
    15 distractors: {system: agents, params: {model.candidates: 16}}
    REINFORCE: {system: agents, params: {model.estimator: reinforce}}

# Ma et al. (2017), Tables 2 and 3, and Figures 2 and 3. For `transformer` the published figures are
# Transformer-Tiny's (Wu et al. 2021) on test2016, and elsewhere those of the tables' best entry.
supervised-de:
  params: {corpus: multi30k, model.sources: [en], languages: [en, de]}
  search: osu_text, 2016
  columns:
    {BLEU: [en-de], TER: [en-de, ter], chrF: [en-de, chrf], METEOR (NLTK): [en-de, meteor_nltk]}
  rows:
    osu_text, 2016: {system: osu_text}
    osu_text, 2017: {system: osu_text, test: test2017, paper: [31.0, 50.7]}
    osu_text, COCO: {system: osu_text, test: mscoco, paper: [26.1, 55.9]}
    transformer, 2016: {system: transformer, paper: [41.02]}
    transformer, 2017: {system: transformer, test: test2017, paper: [33.3, 47.5]}
    transformer, COCO: {system: transformer, test: mscoco, paper: [28.7, 52.5]}

# Tables 4 and 5. `osu_text` is a short run: `-S train.epochs=null` gives the default length.
supervised-fr:
  params: {corpus: multi30k, model.sources: [en], languages: [en, fr], search.beams: [5]}
  columns:
    {BLEU: [en-fr], TER: [en-fr, ter], chrF: [en-fr, chrf], METEOR (NLTK): [en-fr, meteor_nltk]}
  rows:
    osu_text, 2016: &osu {system: osu_text, params: {train.epochs: 11}}
    osu_text, 2017: {<<: *osu, test: test2017, paper: [51.9, 32.7]}
    osu_text, COCO: {<<: *osu, test: mscoco, paper: [44.1, 36.7]}
    transformer, 2016: {system: transformer}
    transformer, 2017: {system: transformer, test: test2017, paper: [55.9, 28.4]}
    transformer, COCO: {system: transformer, test: mscoco, paper: [45.9, 34.2]}

# Short runs of `transformer`, whose first 16 epochs are bidirectional and the same in both.
simcut:
  params:
    {corpus: multi30k, model.sources: [en], languages: [en, de], train.optimizer: muon,
     train.epochs: 28, train.bidirectional_fraction: 0.58, train.averaged: 4, train.lr: 0.005,
     train.dropout: 0.15, train.word_dropout: 0.05}
  columns: {BLEU: [en-de], TER: [en-de, ter]}
  rows:
    Bidirectional, 2016: {system: transformer}
    Bidirectional, 2017: {system: transformer, test: test2017}
    Bidirectional, COCO: {system: transformer, test: mscoco}
    With SimCut, 2016: &simcut {system: transformer, params: {train.consistency_weight: 2}}
    With SimCut, 2017: {<<: *simcut, test: test2017}
    With SimCut, COCO: {<<: *simcut, test: mscoco}

multimodal:
  params:
    {corpus: multi30k, model.sources: [en], train.pictured_only: true, metrics: [bleu],
     train.epochs: 14, train.dropout: 0.3, search.beams: [5]}
  intervals: true
  columns:
    Matching images: [en-de, bleu_pictured]
    Mismatched images: [en-de, bleu_wrong_pictures]
  rows:
    osu_text: {system: osu_text}
    osu_image: {system: osu_image}
