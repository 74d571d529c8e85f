# The ways in which people group their things. Model-written.
#
# Two labels count as more alike if they are near the same of these. So `apple` and `pear` in one
# place draw `mango` there, and `white socks` and `cream blouse` draw `beige shorts`.
categories: [
  fruit, vegetables, root vegetables, herbs, spices and seasonings, sauces and condiments,
  oils and vinegars, spreads, baking ingredients, grains and pasta, beans and legumes,
  nuts and seeds, dried fruit, breakfast foods, bread and pastries, snacks, sweets and chocolate,
  desserts, canned food, dairy and eggs, meat and fish, meals and leftovers, frozen food,
  soft drinks, water and juice, tea and coffee, alcohol, dishes, cups and glasses, cutlery,
  kitchen knives, cooking utensils, pots and pans, bakeware, kitchen appliances, food storage,
  kitchen linen, shirts and tops, sweaters, coats and jackets, trousers and shorts,
  dresses and skirts, underwear and socks, sleepwear, sportswear, hats, clothing accessories,
  shoes, jewelry, bags, bedding, towels, toys, stuffed animals, dolls and action figures,
  games and puzzles, books, magazines and newspapers, documents, stationery,
  art and craft supplies, electronics, cables and chargers, video games and discs,
  musical instruments, sports equipment, outdoor gear, tools, hardware, garden things,
  cleaning supplies, toiletries, cosmetics, medicine, decorations, pet things, baby things,
  pocket things, rubbish, recycling, paper goods
]
qualities: [
  white or pale, black or dark, brightly colored, clean or new, dirty or used, broken or spoiled,
  formal, casual, for winter, for summer, large, small, heavy, lightweight, soft, fragile, sharp,
  plastic, metal, wooden, glass or ceramic, paper, cloth or leather, bottled, canned, perishable,
  long-lasting food, sweet, savory
]
